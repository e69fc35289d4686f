#include <algorithm>
#include <array>

#include "trident/data/column_loops.h"
#include "trident/functions/select.h"
#include "trident/operators/collect.h"
#include "trident/operators/operators.h"
#include "trident/operators/ordering.h"
#include "trident/operators/spill/sorted_runs.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// Sorts the numbers of the collected rows, and gathers the rows as they are read. Many rows are first dealt into
// buckets between sampled digits, which lanes then sort apart and within their caches.
class Sort : public Sink, public Source {
 public:
  Sort(Run& run, std::vector<Type> in, std::span<const uint32_t> origins, const Ordering& ordering, size_t limit,
       bool spills)
      : run_(run),
        in_(std::move(in)),
        ordering_(ordering),
        limit_(limit),
        collected_(run, in_, origins),
        entries_(run.budget()),
        buckets_(run.budget()),
        lanes_(run) {
    if (spills) runs_ = SpillSorted(collected_, run, in_, ordering, limit);
  }

  void Consume(const Chunk& in, Lane& lane) override { collected_.Append(in, lane); }

  Work Finish(size_t /*round*/, Lane& /*lane*/) override {
    if (!collected_.joined()) return collected_.JoinSome();
    if (collected_.spilled()) return {};
    if (next_ != nullptr) return (this->*std::exchange(next_, nullptr))();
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
    Picked& own = lanes_.Get(lane.index(), std::span(in_).subspan(keys), run_.budget());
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
  const std::vector<Type> in_;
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
    next_ = &Sort::Deal;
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
    next_ = &Sort::SortBuckets;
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
  Work (Sort::*next_)() = nullptr;  // What Finish goes on with.
  std::unique_ptr<SortedRuns> runs_;
  Chunk rows_;
  Buffer<SortEntry> entries_;
  std::vector<uint64_t> bounds_;  // The least digit of each bucket but the first.
  Buffer<uint8_t> buckets_;
  std::vector<Counts> places_;  // For each range of rows: how many it has for each bucket, and then where they go.
  PerLane<Picked> lanes_;
};

// Keeps only each lane's best rows, so memory follows the limit and most rows cost one comparison. It adds a last key
// column that says when each row arrived. Where it may spill and even those rows are too many, it turns into a full
// sort.
class Top final : public Sort {
 public:
  Top(Run& run, std::span<const Type> in, const Ordering& ordering, size_t limit, bool spills)
      : Sort(run, Arrivals::TypesWith(in, ordering.descending.size() - 1), {}, ordering, limit, spills),
        keys_(ordering.descending.size() - 1),
        spills_(spills),
        parts_(run),
        arrivals_(run) {
    budget_.Attach(run.budget());
  }

  void Consume(const Chunk& in, Lane& lane) override {
    if (limit_ == 0) return;
    Part& part = parts_.Get(lane.index(), in_, budget_);
    if (spills_ && (gave_up_ || 6 * budget_.used() > FreeMemory(run_))) {
      gave_up_ = true;
      HandOver(part, lane);
      return Sort::Consume(Numbered(in, lane), lane);
    }
    if (part.full) {
      const Chunk best = part.best->view();
      const std::span<uint32_t> hopefuls = Glance(in, best[0][limit_ - 1], part.ids);
      if (hopefuls.empty()) return;
      const Chunk rows = Numbered(in, lane);
      const auto losers = std::ranges::remove_if(
          hopefuls, [&](uint32_t row) { return ordering_.Compare(rows, row, best, limit_ - 1) >= 0; });
      part.best->Append(rows, hopefuls.first(hopefuls.size() - losers.size()));
    } else {
      part.best->Append(Numbered(in, lane));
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
    if (Arrivals* arrivals = arrivals_.first()) arrivals->Restart();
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

  Chunk Numbered(const Chunk& in, Lane& lane) {
    Arrivals& arrivals = arrivals_.Get(lane.index(), run_.budget());
    arrivals.Add(lane.morsel(), in.rows);
    return arrivals.Into(in, keys_);
  }

  // The rows that do not lose to `bar` by their first field alone, as most do.
  std::span<uint32_t> Glance(const Chunk& in, ValueView bar, Buffer<uint32_t>& ids) const {
    if (keys_ == 0) return {};
    ids.resize(in.rows);
    if (ordering_.less || bar.is_null()) {
      SelectAll(in.rows, ids.data());
      return ids;
    }
    const uint8_t hopeful = kEqual | (ordering_.descending[0] ? kGreater : kLess);
    const Column& first = in[0];
    size_t count = 0;
    if (first.type == Type::kInt && first.nulls == nullptr) {
      count = SelectNumbers(first.ints(), in.rows, bar.as_int(), hopeful, ids.data());
    } else if (first.type == Type::kDouble && first.nulls == nullptr && !std::isnan(bar.as_double())) {
      count = SelectNumbers(first.doubles(), in.rows, bar.as_double(), hopeful, ids.data());
    } else {
      first.Visit([&, rows = in.rows](auto values) {
        for (uint32_t row = 0; row < rows; ++row) {
          FetchAhead(values, rows, row);
          if ((hopeful >> (ComparePadded(values[row], bar) + 1) & 1) != 0) ids[count++] = row;
        }
      });
    }
    return {ids.data(), count};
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

  const size_t keys_;
  const bool spills_;
  std::atomic<bool> gave_up_ = false;
  Budget budget_;
  PerLane<Part> parts_;
  PerLane<Arrivals> arrivals_;
};

}  // namespace

Flow AddSort(Graph& graph, const Flow& flow, std::string_view verb, const SortOptions& options) {
  if (options.by.empty() && (options.less || !options.limit)) throw Error("there is no field to order by");
  const ColumnIds keys = flow.Find(options.by);
  const bool descending = options.order == Order::kDescending;
  Ordering ordering{std::vector<bool>(keys.size(), descending), options.less, keys.size()};
  graph.traits().blocks |= options.less != nullptr;
  if (options.limit) ordering.descending.push_back(options.later_first);
  const std::string label = Cat(verb, options.by.empty() ? "" : " " + Listed(options.by));
  const auto make = [ordering, limit = options.limit, spills = MaySpill(graph), slot = graph.operators().size()](
                        Run& run, std::span<const Type> in) -> std::unique_ptr<Operator> {
    if (limit) return std::make_unique<Top>(run, in, ordering, *limit, spills);
    return std::make_unique<Sort>(run, std::vector(in.begin(), in.end()), OriginsOf(run.program(), slot), ordering,
                                  SIZE_MAX, spills);
  };
  Flow sorted =
      graph.AddBreaker({.label = label, .inputs = {{flow.node, keys, flow.ids}}, .function = {.cost = 4}}, {}, make);
  sorted.names = flow.names;
  return sorted;
}

}  // namespace trident
