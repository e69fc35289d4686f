// The sink. Kafka commits a batch before the store does, with the batch's id as its mark. After a crash between the
// two, the batch comes again as it was, and the mark says whether to pass over it.
#include <chrono>
#include <optional>

#include "trident/connectors/kafka/encoding.h"
#include "trident/connectors/kafka/producer.h"
#include "trident/data/stable_hash.h"
#include "trident/streams/batch_mark.h"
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
    mark_ = BatchMark::Of(batch);
    sent_ = false;
    if (producer_ != nullptr || batch.trial) return;
    // Even for a batch of no messages, whose number might overtake a mark unseen.
    const std::string id =
        batch.exactly_once ? Cat("drpc-", StableHash(BatchMark::NameOf(batch, context_.replica))) : "";
    auto producer = std::make_unique<Producer>(options_->topic, id, context_);
    // One that is refused should not fence off the one that writes.
    if (batch.exactly_once) mark_.Repeats(LastOf(*producer), TitleOf(options_->topic));
    producer_ = std::move(producer);
    last_.reset();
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
    if (batch_.exactly_once && !last_) TakeOver();
    if (batch_.exactly_once && mark_.Repeats(*last_, TitleOf(options_->topic))) return;
    sent_ = true;
    Encoding::ForEach(bytes, [this](const Message& message) { producer_->Send(message); });
  }

  std::string Commit() override {
    if (!sent_) return "";
    producer_->Commit({mark_.batch, mark_.note});
    last_ = mark_;
    sent_ = false;
    return "";
  }

  // Only a new producer can learn what became of a commit that failed.
  void Abort() override {
    if (std::exchange(sent_, false)) producer_ = nullptr;
  }

 private:
  static BatchMark LastOf(Producer& producer) {
    const std::optional<Producer::Mark> mark = producer.ReadMark();
    return mark ? BatchMark{mark->offset, mark->note} : BatchMark();
  }

  void TakeOver() {
    std::unique_ptr<Producer> producer = std::move(producer_);
    producer->TakeOver();
    const BatchMark last = LastOf(*producer);
    if (last.batch == 0) CheckNotForgotten();
    last_ = last;
    producer_ = std::move(producer);
  }

  void CheckNotForgotten() const {
    const auto age = std::chrono::system_clock::now().time_since_epoch() - std::chrono::milliseconds(batch_.time);
    if (age < kMarksLast) return;
    throw Error(absl::StatusCode::kFailedPrecondition,
                Cat(TitleOf(options_->topic),
                    ": a batch was cut off so long ago that Kafka may have forgotten whether it has it; deploy once "
                    "with `guarantee: at_least_once` to write it anyway"));
  }

  std::shared_ptr<const KafkaSinkOptions> options_;
  const SinkContext& context_;
  Encoding encoding_;
  std::unique_ptr<Producer> producer_;
  // The last batch that the topic has, once the producer has taken over.
  std::optional<BatchMark> last_;

  BatchInfo batch_;
  BatchMark mark_;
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
