// A state as a source. A position is the last key that was given, in the order of the keys' stored bytes.
#include <algorithm>

#include "trident/data/codec.h"
#include "trident/data/stable_hash.h"
#include "trident/execution/run_pool.h"
#include "trident/source.h"
#include "trident/state/store.h"
#include "trident/text/message.h"

namespace trident {
namespace {

constexpr size_t kMorselRows = 16'384;
// Each key's position starts with the first, and so comes before the second.
constexpr std::string_view kKey = "k";
constexpr std::string_view kEnd = "z";

// Gives a state's rows, some at a time, in no order.
class Scan final : public SourceBatch {
 public:
  Scan(const Host& host, std::shared_ptr<const StateView> state, size_t fields)
      : state_(std::move(state)),
        now_(host.now()),
        cursor_(budget_, host.store->collide_hashes()),
        columns_(std::vector(fields, Type::kAny), budget_) {}

  void Rewind() override { cursor_.Rewind(); }

  size_t NextMorsels() override {
    for (rows_ = {}; rows_.rows == 0 && !cursor_.done(*state_);) {
      const auto [keys, values] = state_->shape;
      if (keys + values != columns_.width()) throw Error("the state has " + Describe(state_->shape));
      columns_.Clear();
      const std::span<const Entry> entries = cursor_.Next(*state_, kMorselRows, now_, columns_);
      for (size_t field = 0; field < values; ++field) {
        for (const Entry entry : entries) columns_[keys + field].Add(entry.value(field));
      }
      rows_ = {columns_.view(), entries.size()};
    }
    return rows_.rows == 0 ? 0 : 1;
  }

  Chunk Read(const Morsel& /*morsel*/) override { return rows_; }
  std::string position() const override { return std::string(kEnd); }
  const Chunk& rows() const { return rows_; }

 private:
  std::shared_ptr<const StateView> state_;
  int64_t now_;
  Budget budget_;
  StateCursor cursor_;
  Columns columns_;
  Chunk rows_;
};

size_t SliceOf(std::string_view key, size_t slices) { return (StableHash(key) >> 32) % slices; }

class StateRows final : public StreamSource {
 public:
  StateRows(const std::string& name, const SourceContext& context, const Schema& schema)
      : context_(context), host_(*context.host), schema_(schema), position_(context.position) {
    state_ = (*host_.store->committed())[host_.slots[host_.states.Find(name)]];
  }

  Poll Next(size_t max_rows) override {
    if (position_ == kEnd) return {.ended = true};
    if (max_rows == kWholeInput && position_.empty() && context_.partitions == 1) {
      position_ = kEnd;
      return {std::make_unique<Scan>(host_, state_, schema_.size()), true};
    }
    Sort();
    const bool last = max_rows >= keys_.size() - next_;
    return {Replay(last ? kEnd : keys_[next_ + max_rows - 1].first), last, true};
  }

  std::unique_ptr<SourceBatch> Replay(std::string_view range) override {
    Sort();
    position_ = range;
    TableBuilder batch(schema_);
    for (; next_ < keys_.size() && keys_[next_].first <= position_; ++next_) {
      Add(all_->chunk(), keys_[next_].second, batch);
    }
    context_.progress.done = next_;
    return BatchOf(std::move(batch).Finish(), position_);
  }

 private:
  void Add(const Chunk& rows, size_t row, TableBuilder& table) {
    values_.clear();
    for (const Column& column : rows.columns) values_.push_back(column[row]);
    table.Add(values_);
  }

  // Copies the rows of this slice that are still to come.
  void Sort() {
    if (all_) return;
    TableBuilder all(schema_);
    for (Scan scan(host_, state_, schema_.size()); scan.NextMorsels() != 0;) {
      for (size_t row = 0; row < scan.rows().rows; ++row) {
        std::string key(kKey);
        for (size_t field = 0; field < state_->shape.key_fields; ++field) WriteKey(scan.rows()[field][row], key);
        if (key <= position_ || SliceOf(key, context_.partitions) != context_.partition) continue;
        keys_.emplace_back(std::move(key), keys_.size());
        Add(scan.rows(), row, all);
      }
    }
    std::ranges::sort(keys_);
    all_ = std::move(all).Finish();
    context_.progress.total = keys_.size();
  }

  const SourceContext& context_;
  const Host& host_;
  const Schema& schema_;
  std::shared_ptr<const StateView> state_;
  std::string position_;
  std::optional<Table> all_;
  // With the row of each in `all_`.
  std::vector<std::pair<std::string, size_t>> keys_;
  size_t next_ = 0;
  std::vector<ValueView> values_;
};

}  // namespace

SourceSpec StateSource(std::string state, std::vector<std::string> fields) {
  Schema schema;
  for (std::string& field : fields) schema.push_back({std::move(field)});
  return {.type = "state",
          .description = "the state " + Quote(state),
          .schema = [schema] { return schema; },
          .finite = true,
          .replays = Replays::kIdentical,
          .divides = true,
          .open = [state](const SourceContext& context,
                          const Schema& compiled) { return std::make_unique<StateRows>(state, context, compiled); },
          .state = state};
}

}  // namespace trident
