// The sink. Kafka commits a batch before the store does, with the batch's id as its mark. After a crash between the
// two, the batch comes again as it was, and the mark says whether to pass over it.
#include <chrono>
#include <optional>

#include "trident/connectors/kafka/encoding.h"
#include "trident/connectors/kafka/producer.h"
#include "trident/data/stable_hash.h"
#include "trident/text/message.h"

namespace trident {
namespace kafka {
namespace {

// Brokers forget a group's offsets after a week by default, and after a day in their oldest default.
constexpr std::chrono::milliseconds kMarksLast = std::chrono::hours(24);

class Sink final : public StreamSink {
 public:
  Sink(std::shared_ptr<const KafkaSinkOptions> options, const SinkContext& context, const Schema& schema)
      : options_(std::move(options)), context_(context), encoding_(*options_, schema) {}

  void Begin(const BatchInfo& batch) override {
    batch_ = batch;
    batch_.writer = {};
    writer_ = std::to_string(StableHash(batch.writer));
    // All replicas use one id, so that each finds the others' marks.
    const std::string_view name = context_.replica.empty() ? batch.writer : context_.replica;
    id_ = batch.exactly_once ? Cat("drpc-", StableHash(name)) : "";
    sent_ = false;
  }

  bool Encode(const Chunk& rows, std::string& bytes) const override {
    encoding_.Append(rows, bytes);
    return true;
  }

  void Write(const Chunk& rows) override {
    std::string bytes;
    Encode(rows, bytes);
    WriteEncoded(bytes);
  }

  void WriteEncoded(std::string_view bytes) override {
    if (batch_.trial || bytes.empty()) return;
    if (producer_ == nullptr) Connect();
    if (batch_.exactly_once && marked_ >= batch()) return;
    sent_ = true;
    Encoding::ForEach(bytes, [this](const Message& message) { producer_->Send(message); });
  }

  std::string Commit() override {
    if (!sent_) return "";
    producer_->Commit({batch(), writer_});
    marked_ = batch();
    sent_ = false;
    return "";
  }

  // Only a new producer can learn what became of a commit that failed.
  void Abort() override {
    if (std::exchange(sent_, false)) producer_ = nullptr;
  }

 private:
  int64_t batch() const { return static_cast<int64_t>(batch_.id); }

  [[noreturn]] void Refuse(std::string_view why) const {
    throw Error(absl::StatusCode::kFailedPrecondition, Cat(TitleOf(options_->topic), ": ", why));
  }

  void Connect() {
    auto producer = std::make_unique<Producer>(options_->topic, id_, context_);
    if (batch_.exactly_once) {
      // A replica that is refused should not fence off the one that writes.
      if (!context_.replica.empty()) CheckReplica(producer->ReadMark());
      producer->TakeOver();
      const std::optional<Producer::Mark> mark = producer->ReadMark();
      if (!context_.replica.empty()) CheckReplica(mark);
      if (!mark) CheckNotForgotten();
      marked_ = mark ? mark->offset : 0;
    }
    producer_ = std::move(producer);
  }

  void CheckReplica(const std::optional<Producer::Mark>& mark) const {
    if (!mark || (mark->note == writer_ && mark->offset <= batch())) return;
    Refuse(Cat(
        mark->note == writer_ ? "it has later batches of this stream than the state, which must be an old copy"
                              : "another server writes this stream to it, or this one did before its state was dropped",
        ", so its rows would come twice; let servers divide the source through a shared store, or give the source "
        "another `group` to write them again"));
  }

  void CheckNotForgotten() const {
    const auto age = std::chrono::system_clock::now().time_since_epoch() - std::chrono::milliseconds(batch_.time);
    if (age < kMarksLast) return;
    Refuse(
        "a batch was cut off so long ago that Kafka may have forgotten whether it has it; deploy once with "
        "`guarantee: at_least_once` to write it anyway");
  }

  std::shared_ptr<const KafkaSinkOptions> options_;
  const SinkContext& context_;
  Encoding encoding_;
  std::unique_ptr<Producer> producer_;
  // The last batch that the topic has.
  int64_t marked_ = 0;

  BatchInfo batch_;
  std::string writer_;
  std::string id_;
  bool sent_ = false;
};

}  // namespace
}  // namespace kafka

SinkSpec KafkaSink(KafkaSinkOptions options) {
  kafka::Check(options.topic);
  const auto shared = std::make_shared<const KafkaSinkOptions>(std::move(options));
  return {.description = kafka::TitleOf(shared->topic),
          .delivery = Delivery::kTransactional,
          .check = [shared](const Schema& schema) { const kafka::Encoding checked(*shared, schema); },
          .open = [shared](const SinkContext& context,
                           const Schema& schema) { return std::make_unique<kafka::Sink>(shared, context, schema); }};
}

}  // namespace trident
