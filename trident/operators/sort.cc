#include <algorithm>
#include <array>

#include "trident/functions/select.h"
#include "trident/operators/collect.h"
#include "trident/operators/operators.h"
#include "trident/operators/ordering.h"
#include "trident/spill/sorted_runs.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// Sorts the numbers of the collected rows, and gathers the rows as they are read. Many rows are first dealt into
// buckets between sampled digits, which lanes then sort apart and within their caches.
class Sort : public Sink, public Source {
 public:
  Sort(Run& run, std::span<const Type> in, const Ordering& ordering, size_t limit, bool spills)
      : run_(run),
        in_(in),
        ordering_(ordering),
        limit_(limit),
        collected_(run, in),
        entries_(run.budget()),
        buckets_(run.budget()),
        lanes_(run) {
    if (spills) runs_ = SpillSorted(collected_, run, in, ordering, limit);
  }

  void Consume(const Chunk& in, Lane& lane) override { collected_.Append(in, lane); }

  Work Finish(size_t round, Lane& /*lane*/) override {
    if (round == 0) return collected_.Join();
    if (collected_.spilled()) return {};
    if (round == 2) return Deal();
    if (round == 3) return SortBuckets();
    rows_ = collected_.all();
    entries_.resize(rows_.rows);
    if (rows_.rows > 2 * run_.options().morsel_rows && !ordering_.less) return CountBuckets();
    FillEntries(ordering_, rows_, 0, entries_);
    SortEntries(ordering_, rows_, entries_, run_);
    return {};
  }

  bool HasMore() override { return collected_.spilled() && runs_->HasMore(); }

  size_t CountMorsels() override {
    if (collected_.spilled()) return runs_->CountMorsels();
    entries_.resize(std::min(entries_.size(), limit_));
    return CountMorselsOf(entries_.size(), run_.options().morsel_rows);
  }

  Chunk Read(size_t morsel, Lane& lane) override {
    if (collected_.spilled()) return runs_->Read(morsel, lane);
    const size_t keys = ordering_.descending.size();
    Picked& own = lanes_.Get(lane.index(), in_.subspan(keys), run_.budget());
    const size_t first = morsel * run_.options().morsel_rows;
    own.ids.resize(std::min(run_.options().morsel_rows, entries_.size() - first));
    for (size_t i = 0; i < own.ids.size(); ++i) own.ids[i] = RowOf(entries_[first + i]);
    return own.From(rows_.Fields(keys));
  }

  void Reset() override {
    if (collected_.spilled()) runs_ = SpillSorted(collected_, run_, in_, ordering_, limit_);
    collected_.Reset();
  }

 protected:
  Run& run_;
  std::span<const Type> in_;
  const Ordering& ordering_;
  const size_t limit_;

 private:
  static constexpr size_t kBuckets = 256;
  using Counts = std::array<size_t, kBuckets>;

  template <typename Use>
  void ForEachEntry(size_t range, Use use) {
    std::array<SortEntry, 256> block;
    const size_t end = (range + 1) * rows_.rows / places_.size();
    for (size_t first = range * rows_.rows / places_.size(); first < end; first += block.size()) {
      const std::span entries(block.data(), std::min(block.size(), end - first));
      FillEntries(ordering_, rows_, first, entries);
      for (const SortEntry& entry : entries) use(entry);
    }
  }

  Work CountBuckets() {
    std::vector<SortEntry> sample(16 * kBuckets);
    for (size_t i = 0; i < sample.size(); ++i) {
      FillEntries(ordering_, rows_, i * rows_.rows / sample.size(), {&sample[i], 1});
    }
    std::ranges::sort(sample, {}, &SortEntry::hi);
    bounds_.clear();
    for (size_t bucket = 0; bucket < kBuckets; ++bucket) bounds_.push_back(sample[16 * bucket].hi);
    places_.assign(2 * run_.options().threads, {});
    buckets_.resize(rows_.rows);
    return {Progress::kMore, places_.size(), [this](size_t range, Lane& /*lane*/) {
              Counts counts{};
              ForEachEntry(range, [&, bounds = bounds_.data(), buckets = buckets_.data()](SortEntry entry) {
                size_t bucket = 0;
#pragma GCC unroll 8
                for (size_t step = kBuckets / 2; step > 0; step /= 2) {
                  bucket += step * static_cast<size_t>(entry.hi >= bounds[bucket + step]);
                }
                buckets[RowOf(entry)] = bucket;
                ++counts[bucket];
              });
              places_[range] = counts;
            }};
  }

  Work Deal() {
    size_t next = 0;
    for (size_t bucket = 0; bucket < kBuckets; ++bucket) {
      for (Counts& places : places_) places[bucket] = std::exchange(next, next + places[bucket]);
    }
    return {Progress::kMore, places_.size(), [this](size_t range, Lane& /*lane*/) {
              Counts places = places_[range];
              ForEachEntry(range, [&, entries = entries_.data(), buckets = buckets_.data()](SortEntry entry) {
                entries[places[buckets[RowOf(entry)]]++] = entry;
              });
            }};
  }

  Work SortBuckets() {
    return {Progress::kDone, kBuckets, [this](size_t bucket, Lane& /*lane*/) {
              const size_t first = places_[0][bucket];
              const size_t end = bucket + 1 < kBuckets ? places_[0][bucket + 1] : entries_.size();
              if (first < limit_) SortEntries(ordering_, rows_, {entries_.data() + first, end - first}, run_);
            }};
  }

  Collector collected_;
  std::unique_ptr<SortedRuns> runs_;
  Chunk rows_;
  Buffer<SortEntry> entries_;
  std::vector<uint64_t> bounds_;  // The least digit of each bucket but the first.
  Buffer<uint8_t> buckets_;
  std::vector<Counts> places_;  // For each range of rows: how many it has for each bucket, and then where they go.
  PerLane<Picked> lanes_;
};

// Keeps only each lane's best rows, so memory follows the limit and most rows cost one comparison. Its last key column
// says when each row arrived. Where it may spill and even those rows are too many, it turns into a full sort.
class Top final : public Sort {
 public:
  Top(Run& run, std::span<const Type> in, const Ordering& ordering, size_t limit, bool spills)
      : Sort(run, in, ordering, limit, spills), spills_(spills), parts_(run) {
    budget_.Attach(run.budget());
  }

  void Consume(const Chunk& in, Lane& lane) override {
    if (limit_ == 0) return;
    Part& part = parts_.Get(lane.index(), in_, budget_);
    if (spills_ && (gave_up_ || 6 * budget_.used() > FreeMemory(run_))) {
      gave_up_ = true;
      HandOver(part, lane);
      return Sort::Consume(in, lane);
    }
    if (part.full) {
      Select(in, part.best->view(), part.ids);
      part.best->Append(in, part.ids);
    } else {
      part.best->Append(in);
    }
    if (const size_t spare = std::max(limit_, run_.options().chunk_rows / 16); part.best->size() / 2 >= spare)
      Trim(part);
  }

  Work Finish(size_t round, Lane& lane) override {
    if (round == 0) {
      for (Part* part : parts_.all()) Sort::Consume(part->best->view(true), lane);
    }
    return Sort::Finish(round, lane);
  }

  void Reset() override {
    Sort::Reset();
    gave_up_ = false;
    if (Part* part = parts_.first()) {
      part->best->Clear();
      part->full = false;
    }
  }

 private:
  struct Part {
    Part(std::span<const Type> types, Budget& budget)
        : best(std::make_unique<Rows>(types, budget)),
          spare(std::make_unique<Rows>(types, budget)),
          ids(budget),
          entries(budget) {}

    std::unique_ptr<Rows> best;
    std::unique_ptr<Rows> spare;
    // Whether `best` starts with `limit_` rows in order, the last of which a new row must beat.
    bool full = false;
    Buffer<uint32_t> ids;
    Buffer<SortEntry> entries;
  };

  void Select(const Chunk& in, const Chunk& best, Buffer<uint32_t>& ids) const {
    ids.clear();
    const ValueView bar = best[0][limit_ - 1];
    const auto consider = [&](uint32_t row) {
      if (ordering_.Compare(in, row, best, limit_ - 1) < 0) ids.push_back(row);
    };
    // Most rows lose by their first field alone.
    const uint8_t hopeful = kEqual | (ordering_.descending[0] ? kGreater : kLess);
    const bool glance = !ordering_.less && !bar.is_null();
    if (glance && in[0].type == Type::kInt && in[0].nulls == nullptr) {
      ids.reserve(in.rows);
      const size_t count = SelectNumbers(in[0].ints(), in.rows, bar.as_int(), hopeful, ids.data());
      for (size_t i = 0; i < count; ++i) consider(ids[i]);
      return;
    }
    in[0].Visit([&, rows = in.rows](auto values) {
      for (uint32_t row = 0; row < rows; ++row) {
        if (!glance || (hopeful >> (Compare(values[row], bar) + 1) & 1) != 0) consider(row);
      }
    });
  }

  void HandOver(Part& part, Lane& lane) {
    if (part.best->size() == 0) return;
    ForEachSlice(run_, part.best->view(), [&](const Chunk& rows, size_t /*first*/) { Sort::Consume(rows, lane); });
    part = Part(in_, budget_);
  }

  void Trim(Part& part) {
    const Chunk rows = part.best->view();
    part.entries.resize(rows.rows);
    FillEntries(ordering_, rows, 0, part.entries);
    SortEntries(ordering_, rows, part.entries, run_);
    part.ids.resize(limit_);
    for (size_t i = 0; i < limit_; ++i) part.ids[i] = RowOf(part.entries[i]);
    part.spare->Clear();
    part.spare->Append(rows, part.ids);
    part.best.swap(part.spare);
    part.full = true;
  }

  const bool spills_;
  std::atomic<bool> gave_up_ = false;
  Budget budget_;
  PerLane<Part> parts_;
};

// Numbers rows so that a row that comes later in the batch has a higher number, whichever lane has it.
class Arrival final : public Kernel {
 public:
  explicit Arrival(Lane& lane) : lane_(lane) {}

  Progress Process(const Chunk& in, Output& out) override {
    if (std::exchange(batch_, lane_.run().batch()) != batch_) next_ = 0;
    next_ = std::max(next_, int64_t{lane_.morsel()} << 36);
    CountUp(next_, in.rows, out[0].Extend<int64_t>(in.rows));
    next_ += static_cast<int64_t>(in.rows);
    return Progress::kDone;
  }

 private:
  Lane& lane_;
  uint64_t batch_ = 0;
  int64_t next_ = 0;
};

}  // namespace

Flow AddSort(Graph& graph, const Flow& flow, std::string_view verb, const SortOptions& options) {
  if (options.by.empty() && (options.less || !options.limit)) throw Error("there is no field to order by");
  NodeId from = flow.node;
  ColumnIds keys = flow.Find(options.by);
  const bool descending = options.order == Order::kDescending;
  Ordering ordering{std::vector<bool>(keys.size(), descending), options.less, keys.size()};
  graph.traits().blocks |= options.less != nullptr;
  if (options.limit) {
    from = graph.AddKernel("number the rows", from, {},
                           {.types = {Type::kInt}, .make = [](Lane& lane) { return std::make_unique<Arrival>(lane); }});
    keys.push_back(graph.node(from).made[0]);
    ordering.descending.push_back(options.later_first);
  }
  const std::string label = Cat(verb, options.by.empty() ? "" : " " + Listed(options.by));
  Flow sorted = graph.AddBreaker({.label = label, .inputs = {{from, keys, flow.ids}}, .function = {.cost = 4}}, {},
                                 [ordering, limit = options.limit, spills = MaySpill(graph)](
                                     Run& run, std::span<const Type> in) -> std::unique_ptr<Operator> {
                                   if (limit) return std::make_unique<Top>(run, in, ordering, *limit, spills);
                                   return std::make_unique<Sort>(run, in, ordering, SIZE_MAX, spills);
                                 });
  sorted.names = flow.names;
  return sorted;
}

}  // namespace trident
