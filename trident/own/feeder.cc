#include "trident/feeder.h"

#include <algorithm>
#include <future>
#include <iterator>
#include <mutex>

#include "trident/own/row_batch.h"
#include "trident/text/message.h"

namespace trident {
namespace {

void Check(const absl::Status& status) {
  if (!status.ok()) throw Error(status);
}

template <typename T>
T Checked(absl::StatusOr<T> result) {
  Check(result.status());
  return *std::move(result);
}

}  // namespace

Feeder::Feeder(Topology topology, FeederOptions options)
    : topology_(std::move(topology)),
      options_(std::move(options)),
      now_(std::make_shared<std::atomic<int64_t>>(options_.start)) {
  if (!options_.store) options_.store = NewStore({.collide_hashes = options_.engine->options().collide_hashes});
  Restart();
}

void Feeder::Restart() {
  runners_.clear();
  compiled_ = nullptr;
  compiled_ = Checked(topology_.Compile(*options_.engine));
  Check(compiled_->Open({.store = options_.store, .now = [now = now_] { return now->load(); }, .log = options_.log}));
  for (const std::string& stream : compiled_->streams()) {
    runners_.push_back(Checked(compiled_->NewRunner(stream, {.no_retries = true})));
    runners_.back()->Start();
    runners_.back()->Settle().IgnoreError();
  }
  Settle();
}

void Feeder::Feed(std::string_view stream, const std::vector<Row>& rows) {
  StreamRunner& runner = Find(stream);
  TableBuilder table(runner.schema());
  for (const Row& row : rows) {
    const std::vector<ValueView> values(row.begin(), row.end());
    CheckText(ValueView::List(values));
    table.Add(values);
  }
  const auto outcome = std::make_shared<std::promise<absl::Status>>();
  runner.Push(std::move(table).Finish(), "", [outcome](const absl::Status& status) { outcome->set_value(status); });
  Settle();
  Check(outcome->get_future().get());
}

void Feeder::Advance(std::chrono::milliseconds time) {
  if (time.count() < 0) throw Error("the clock only moves forward");
  *now_ += time.count();
  Settle();
}

void Feeder::Settle() {
  const auto pass = [this] {
    uint64_t batches = 0;
    for (const auto& runner : runners_) {
      Check(runner->Settle());
      batches += runner->status().counts.batches;
    }
    return batches;
  };
  // A commit may give a source more to do, as an ack does a spout.
  for (uint64_t before = pass(), after = pass(); before != after;) before = std::exchange(after, pass());
}

std::string Feeder::Execute(std::string_view function, std::string_view args) const {
  if (compiled_ == nullptr) throw Error("the topology did not compile again");
  return Checked(compiled_->Execute(function, args));
}

StreamRunner& Feeder::Find(std::string_view stream) const {
  std::vector<std::string> names;
  for (const auto& runner : runners_) {
    if (names.emplace_back(runner->name()) == stream) return *runner;
  }
  throw Error(absl::StatusCode::kNotFound, Cat("no stream ", Quote(stream), Suggest(stream, names)));
}

struct Capture::Rows {
  std::mutex mutex;
  std::vector<Row> committed;
};

class Capture::Writer final : public StreamSink {
 public:
  explicit Writer(std::shared_ptr<Rows> rows) : rows_(std::move(rows)) {}

  void Begin(const BatchInfo& /*batch*/) override { batch_.clear(); }

  void Write(const Chunk& rows) override {
    for (size_t row = 0; row < rows.rows; ++row) {
      Row& values = batch_.emplace_back();
      for (const Column& column : rows.columns) values.emplace_back(column[row]);
    }
  }

  std::string Commit() override {
    const std::lock_guard lock(rows_->mutex);
    std::ranges::move(batch_, std::back_inserter(rows_->committed));
    return "";
  }

 private:
  std::shared_ptr<Rows> rows_;
  std::vector<Row> batch_;
};

Capture::Capture() : rows_(std::make_shared<Rows>()) {}

SinkSpec Capture::sink() const {
  return {.description = "a capture",
          .delivery = Delivery::kAtLeastOnce,
          .open = [rows = rows_](const SinkContext& /*context*/, const Schema& /*schema*/) {
            return std::make_unique<Writer>(rows);
          }};
}

std::vector<Row> Capture::TakeRows() const {
  const std::lock_guard lock(rows_->mutex);
  return std::exchange(rows_->committed, {});
}

std::string Capture::Take() const {
  std::vector<Value> lists;
  for (const Row& row : TakeRows()) lists.push_back(Value::List(row));
  return ToJson(Value::List(lists));
}

}  // namespace trident
