#include "trident/streams/push.h"

#include <algorithm>
#include <unordered_set>

#include "trident/data/codec.h"
#include "trident/data/content.h"
#include "trident/state/trouble.h"
#include "trident/text/message.h"
#include "trident/text/queue_full.h"

namespace trident {
namespace {

constexpr size_t kMostWaitingBytes = size_t{256} << 20;
constexpr size_t kMostBatchBytes = size_t{64} << 20;
constexpr size_t kLongestId = 256;
// What a push holds beside its rows.
constexpr size_t kPushBytes = 2048;

size_t BytesOf(const Table& table) {
  size_t bytes = kPushBytes;
  for (const Column& column : table.chunk().columns) {
    bytes += table.size() * column.width();
    for (size_t row = 0; !column.is_numbers() && row < table.size(); ++row) bytes += ContentBytes(column.views()[row]);
  }
  return bytes;
}

std::vector<ValueView> RowOf(const Table& table, size_t row) {
  std::vector<ValueView> values(table.schema().size());
  for (size_t field = 0; field < values.size(); ++field) values[field] = table.at(row, field);
  return values;
}

class PushBatch final : public SourceBatch {
 public:
  PushBatch(Table table, std::vector<std::string> ids)
      : ids_(std::move(ids)), table_(table), rows_(BatchOf(std::move(table), "")) {}

  void Rewind() override { rows_->Rewind(); }
  size_t NextMorsels() override { return rows_->NextMorsels(); }
  Chunk Read(const Morsel& morsel) override { return rows_->Read(morsel); }
  std::string position() const override { return ""; }

  // Nothing else has the rows, so they are their own range: the ids, and then each row.
  std::string range() const override {
    std::string bytes = Encode(Value::List({ids_.begin(), ids_.end()}));
    for (size_t row = 0; row < table_.size(); ++row) WriteValue(ValueView::List(RowOf(table_, row)), bytes);
    return bytes;
  }

  const std::vector<std::string>& ids() const { return ids_; }
  bool empty() const override { return table_.size() == 0; }

 private:
  std::vector<std::string> ids_;
  Table table_;
  std::unique_ptr<SourceBatch> rows_;
};

}  // namespace

class PushQueue::Reader final : public StreamSource {
 public:
  Reader(PushQueue& queue, Seen seen) : queue_(queue), seen_(std::move(seen)) {}

  Poll Next(size_t max_rows) override {
    const auto taken = std::make_shared<std::vector<Push>>(Take(max_rows));
    if (taken->empty()) return {};
    const auto end = [&queue = queue_, taken](const absl::Status& outcome) { queue.End(*taken, outcome); };
    try {
      std::unique_ptr<SourceBatch> batch = Join(*taken);
      batch->end = end;
      return {std::move(batch)};
    } catch (...) {
      end(CurrentFailure(""));
      throw;
    }
  }

  std::unique_ptr<SourceBatch> Replay(std::string_view range) override {
    Budget budget;
    Arena arena(budget);
    std::vector<std::string> ids;
    for (const ValueView id : ReadValue(range, arena).items()) ids.emplace_back(id.text());
    TableBuilder table(queue_.schema_);
    while (!range.empty()) table.Add(ReadValue(range, arena).items());
    return std::make_unique<PushBatch>(std::move(table).Finish(), std::move(ids));
  }

  std::optional<size_t> waiting() override {
    const std::lock_guard lock(queue_.mutex_);
    return queue_.rows_;
  }

 private:
  // A push is never divided, so it commits whole or not at all.
  std::vector<Push> Take(size_t max_rows) {
    std::vector<Push> taken;
    const std::lock_guard lock(queue_.mutex_);
    for (size_t rows = 0, bytes = 0; !queue_.pushes_.empty(); queue_.pushes_.pop_front()) {
      Push& push = queue_.pushes_.front();
      rows += push.rows.size();
      bytes += push.bytes;
      if (!taken.empty() && (rows > max_rows || bytes > kMostBatchBytes)) break;
      queue_.rows_ -= push.rows.size();
      queue_.bytes_ -= push.bytes;
      taken.push_back(std::move(push));
    }
    return taken;
  }

  std::unique_ptr<SourceBatch> Join(std::vector<Push>& pushes) {
    std::vector<std::string> given;
    for (const Push& push : pushes) {
      if (!push.id.empty()) given.push_back(push.id);
    }
    const std::vector<Value> seen = given.empty() ? std::vector<Value>() : seen_(given);
    std::unordered_set<std::string> ids;
    std::vector<Table> fresh;
    for (auto next = seen.begin(); Push & push : pushes) {
      const Value known = push.id.empty() ? Value() : *next++;
      if (known.is_null() && (push.id.empty() || ids.insert(push.id).second)) fresh.push_back(push.rows);
      if (known != Value(false)) continue;
      std::exchange(push.done, nullptr)(absl::UnavailableError("another server has yet to commit a push with this id"));
    }
    std::erase_if(pushes, [](const Push& push) { return push.done == nullptr; });
    TableBuilder table(queue_.schema_);
    for (const Table& rows : fresh) {
      for (size_t row = 0; fresh.size() > 1 && row < rows.size(); ++row) table.Add(RowOf(rows, row));
    }
    return std::make_unique<PushBatch>(fresh.size() == 1 ? fresh[0] : std::move(table).Finish(),
                                       std::vector(ids.begin(), ids.end()));
  }

  PushQueue& queue_;
  Seen seen_;
};

void PushQueue::Add(Table rows, std::string id, Done done) {
  if (!std::ranges::equal(rows.schema(), schema_, {}, &Field::type, &Field::type)) {
    return done(absl::InvalidArgumentError("the rows do not have the stream's fields"));
  }
  if (id.size() > kLongestId || !IsUtf8(id)) {
    return done(absl::InvalidArgumentError(Cat("a push's id is at most ", kLongestId, " bytes of UTF-8")));
  }
  const size_t bytes = BytesOf(rows);
  std::unique_lock lock(mutex_);
  absl::Status refusal = refusal_;
  if (refusal.ok() && !pushes_.empty() && bytes_ + bytes > kMostWaitingBytes) {
    refusal = QueueFull(Cat("the stream is behind: over ", kMostWaitingBytes, " bytes are waiting"));
  }
  if (!refusal.ok()) {
    lock.unlock();
    return done(std::move(refusal));
  }
  rows_ += rows.size();
  bytes_ += bytes;
  pushes_.push_back({std::move(rows), std::move(id), std::move(done), bytes, added_++});
}

void PushQueue::End(std::vector<Push>& pushes, const absl::Status& outcome) {
  for (Push& push : pushes) {
    if (!(push.id.empty() ? IsUnwritten(outcome) : IsStoreTrouble(outcome))) {
      push.done(outcome);
      continue;
    }
    const std::lock_guard lock(mutex_);
    rows_ += push.rows.size();
    bytes_ += push.bytes;
    const auto place = std::ranges::lower_bound(pushes_, push.number, {}, &Push::number);
    pushes_.insert(place, std::move(push));
  }
}

void PushQueue::Refuse(absl::Status why) {
  const std::lock_guard lock(mutex_);
  refusal_ = std::move(why);
}

void PushQueue::Flush() {
  std::unique_lock lock(mutex_);
  const std::deque<Push> refused = std::exchange(pushes_, {});
  const absl::Status why = refusal_;
  rows_ = bytes_ = 0;
  lock.unlock();
  for (const Push& push : refused) push.done(why);
}

bool PushQueue::empty() const {
  const std::lock_guard lock(mutex_);
  return pushes_.empty();
}

std::unique_ptr<StreamSource> PushQueue::Open(Seen seen) { return std::make_unique<Reader>(*this, std::move(seen)); }

std::vector<std::string> PushQueue::IdsOf(const SourceBatch* batch) {
  const auto* pushed = dynamic_cast<const PushBatch*>(batch);
  return pushed != nullptr ? pushed->ids() : std::vector<std::string>();
}

SourceSpec PushSource(Schema schema) {
  return {.type = "push",
          .description = "pushed rows",
          .schema = [schema = std::move(schema)] { return schema; },
          .replays = Replays::kIdentical,
          .rereads = false};
}

}  // namespace trident
