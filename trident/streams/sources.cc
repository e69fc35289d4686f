// The sources that need nothing from outside: fixed, ticks and sequence.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "trident/data/codec.h"
#include "trident/data/rows.h"
#include "trident/data/stable_hash.h"
#include "trident/source.h"
#include "trident/text/message.h"

namespace trident {
namespace {

constexpr size_t kMorselRows = 16'384;

size_t MorselsOf(size_t rows) { return (rows + kMorselRows - 1) / kMorselRows; }

class TableBatch final : public SourceBatch {
 public:
  TableBatch(Table rows, std::string position)
      : position_(std::move(position)), rows_(std::move(rows)), slicers_(MorselsOf(rows_.size())) {}

  void Rewind() override { given_ = false; }
  size_t NextMorsels() override { return std::exchange(given_, true) ? 0 : slicers_.size(); }
  Chunk Read(const Morsel& morsel) override {
    return slicers_[morsel.number](rows_.chunk(), morsel.number * kMorselRows, kMorselRows);
  }
  std::string position() const override { return position_; }

 private:
  std::string position_;
  Table rows_;
  std::vector<Slicer> slicers_;
  bool given_ = false;
};

int64_t NumberAt(std::string_view position, int64_t otherwise) {
  return position.empty() ? otherwise : std::stoll(std::string(position));
}

// Its position is the number of rows that it has given, and their digest.
class Fixed final : public StreamSource {
 public:
  Fixed(std::shared_ptr<const std::vector<std::vector<Row>>> batches, const SourceContext& context,
        const Schema& schema)
      : batches_(std::move(batches)), schema_(schema), job_(context.job) {
    if (!context.position.empty() && Replay(context.position)->position() != context.position) {
      throw Error(absl::StatusCode::kFailedPrecondition,
                  "its batches differ from those that it has already read into its states; drop those with `drpc state "
                  "drop`, or use `load`, which is read anew at each deploy");
    }
  }

  Poll Next(size_t max_rows) override {
    if (ended()) return {.ended = true};
    // A job's chunks pay no heed to the batches.
    std::unique_ptr<SourceBatch> batch = Take(max_rows, job_ || max_rows == kWholeInput);
    return {std::move(batch), ended(), true};
  }

  std::unique_ptr<SourceBatch> Replay(std::string_view range) override {
    return Take(NumberAt(range, 0) - given_, true);
  }

 private:
  bool ended() const { return batch_ == batches_->size(); }

  std::unique_ptr<SourceBatch> Take(size_t most, bool across) {
    TableBuilder table(schema_);
    std::string bytes;
    for (bool more = true; more && !ended(); more = across) {
      const std::vector<Row>& rows = (*batches_)[batch_];
      for (; row_ < rows.size() && most > 0; ++row_, ++given_, --most) {
        const std::vector<ValueView> values(rows[row_].begin(), rows[row_].end());
        table.Add(values);
        WriteValue(ValueView::List(values), bytes);
      }
      if (row_ < rows.size()) break;
      row_ = 0;
      ++batch_;
    }
    digest_ = StableHash(bytes, digest_);
    return BatchOf(std::move(table).Finish(), Cat(given_, " ", digest_));
  }

  std::shared_ptr<const std::vector<std::vector<Row>>> batches_;
  const Schema& schema_;
  bool job_;
  size_t batch_ = 0;
  size_t row_ = 0;
  size_t given_ = 0;
  uint64_t digest_ = StableHash("");
};

class Ticks final : public StreamSource {
 public:
  Ticks(int64_t every, const SourceContext& context, const Schema& schema)
      : every_(every),
        context_(context),
        schema_(schema),
        last_(std::max(NumberAt(context.position, 0), context.now())) {}

  Poll Next(size_t /*max_rows*/) override {
    const int64_t tick = context_.now() / every_ * every_;
    if (tick <= last_) return {.ask_at = last_ / every_ * every_ + every_};
    return {Replay(std::to_string(tick))};
  }

  std::unique_ptr<SourceBatch> Replay(std::string_view range) override {
    last_ = std::max(last_, NumberAt(range, 0));
    TableBuilder table(schema_);
    table.Add({NumberAt(range, 0)});
    return BatchOf(std::move(table).Finish(), std::string(range));
  }

 private:
  int64_t every_;
  const SourceContext& context_;
  const Schema& schema_;
  int64_t last_;
};

class Numbers final : public SourceBatch {
 public:
  Numbers(int64_t first, int64_t end) : first_(first), end_(end) {}

  void Rewind() override { given_ = false; }
  size_t NextMorsels() override { return std::exchange(given_, true) ? 0 : MorselsOf(end_ - first_); }
  Chunk Read(const Morsel& morsel) override {
    const int64_t first = first_ + static_cast<int64_t>(morsel.number * kMorselRows);
    const size_t rows = std::min<size_t>(kMorselRows, end_ - first);
    auto* const numbers = morsel.out[0].Extend<int64_t>(rows);
    std::iota(numbers, numbers + rows, first);
    return {morsel.out.view(), rows};
  }
  std::string position() const override { return std::to_string(end_); }

 private:
  int64_t first_;
  int64_t end_;
  bool given_ = false;
};

class Sequence final : public StreamSource {
 public:
  Sequence(std::optional<double> rate, std::optional<int64_t> count, const SourceContext& context)
      : rate_(rate), context_(context), started_(context.now()) {
    const auto bound = [&](size_t partition) {
      return static_cast<int64_t>(static_cast<__int128_t>(count.value_or(INT64_MAX)) * partition / context.partitions);
    };
    first_ = next_ = NumberAt(context.position, bound(context.partition));
    end_ = std::max(next_, bound(context.partition + 1));
    if (count) context.progress.total = *count;
  }

  Poll Next(size_t max_rows) override {
    if (next_ == end_) return {.ended = true};
    const auto left = static_cast<size_t>(end_ - next_);
    const size_t ready = waiting().value_or(left);
    const size_t rows = std::min(max_rows, left);
    if (const size_t needed = context_.job ? rows : 1; ready < needed) {
      return {.ask_at = started_ + static_cast<int64_t>(
                                       std::ceil(static_cast<double>(next_ - first_ + needed - 1) * 1000 / *rate_))};
    }
    std::unique_ptr<SourceBatch> batch = Replay(std::to_string(next_ + static_cast<int64_t>(std::min(rows, ready))));
    return {std::move(batch), next_ == end_, ready > rows};
  }

  std::unique_ptr<SourceBatch> Replay(std::string_view range) override {
    const int64_t first = std::exchange(next_, NumberAt(range, 0));
    context_.progress.done = next_;
    return std::make_unique<Numbers>(first, next_);
  }

  std::optional<size_t> waiting() override {
    if (!rate_) return std::nullopt;
    const double due = std::floor(static_cast<double>(context_.now() - started_) * *rate_ / 1000) + 1;
    return static_cast<size_t>(std::clamp(due - static_cast<double>(next_ - first_), 0.0, 1e18));
  }

 private:
  std::optional<double> rate_;
  const SourceContext& context_;
  int64_t started_;
  int64_t first_;
  int64_t next_;
  int64_t end_;
};

}  // namespace

std::unique_ptr<SourceBatch> StreamSource::Replay(std::string_view /*range*/) {
  throw Error(absl::StatusCode::kUnimplemented, "the source says that it replays batches, but has no Replay");
}

std::unique_ptr<SourceBatch> BatchOf(Table rows, std::string position) {
  return std::make_unique<TableBatch>(std::move(rows), std::move(position));
}

SourceSpec FixedSource(std::vector<std::string> fields, std::vector<std::vector<Row>> batches) {
  const auto shared = std::make_shared<const std::vector<std::vector<Row>>>(std::move(batches));
  const auto schema = [fields = std::move(fields), shared] {
    for (const std::vector<Row>& batch : *shared) {
      for (const Row& row : batch) {
        if (row.size() == fields.size()) continue;
        throw Error(Cat("a row has ", Counted(row.size(), "value"), " for ", Counted(fields.size(), "field")));
      }
    }
    Schema named;
    for (const std::string& field : fields) named.push_back({field});
    return named;
  };
  return {.type = "fixed",
          .description = "fixed rows",
          .schema = schema,
          .finite = true,
          .replays = Replays::kIdentical,
          .open = [shared](const SourceContext& context, const Schema& named) {
            return std::make_unique<Fixed>(shared, context, named);
          }};
}

SourceSpec TicksSource(std::chrono::milliseconds every) {
  if (every.count() <= 0) throw Error("ticks are at least 1ms apart");
  return {.type = "ticks",
          .description = Cat("ticks every ", every.count(), "ms"),
          .schema = [] { return Schema{{"time", Type::kInt}}; },
          .replays = Replays::kIdentical,
          .rereads = false,
          .open = [every](const SourceContext& context,
                          const Schema& schema) { return std::make_unique<Ticks>(every.count(), context, schema); }};
}

SourceSpec SequenceSource(std::optional<double> rate, std::optional<int64_t> count) {
  if (!(rate.value_or(1) >= 1e-6) || count.value_or(0) < 0) throw Error("a sequence needs a positive rate and count");
  return {.type = "sequence",
          .description = "a sequence",
          .schema = [] { return Schema{{"n", Type::kInt}}; },
          .finite = count.has_value(),
          .replays = Replays::kIdentical,
          .divides = count.has_value(),
          .open = [=](const SourceContext& context,
                      const Schema& /*schema*/) { return std::make_unique<Sequence>(rate, count, context); }};
}

}  // namespace trident
