#include "trident/connectors/kafka/partition.h"

#include "trident/text/message.h"

namespace trident::kafka {
namespace {

size_t BytesOf(const Messages& messages) { return messages.bytes() + messages.entries().size_bytes(); }

}  // namespace

void WakeFor(rd_kafka_queue_t* queue, std::function<void()>& wake) {
  Rd().queue_cb_event_enable(
      queue, [](rd_kafka_t*, void* function) { (*static_cast<std::function<void()>*>(function))(); }, &wake);
}

Partition::Partition(Client& client, const KafkaSourceOptions& options, int32_t number, int64_t from, int64_t until,
                     Room room, std::function<void()>& wake)
    : client_(client),
      options_(options),
      number_(number),
      until_(until),
      room_(room),
      queue_(Rd().queue_new(client.handle())),
      fetched_(from) {
  WakeFor(queue_.get(), wake);
  if (Rd().consume_start_queue(client.topic(), number, from, queue_.get()) != 0) client.Fail(Rd().last_error());
}

Partition::~Partition() { Rd().consume_stop(client_.topic(), number_); }

bool Partition::Fill() {
  if (buffered_bytes_ >= room_.buffered_bytes() || fetched_ >= until_) return false;
  const Librdkafka& rd = Rd();
  const size_t queued = rd.queue_length(queue_.get());
  std::shared_ptr<Messages> messages;
  const auto keep = [&] {
    if (messages == nullptr || messages->entries().empty()) return;
    buffered_ += messages->entries().size();
    buffered_bytes_ += BytesOf(*messages);
    const std::span entries = messages->entries();
    buffer_.push_back({std::exchange(messages, nullptr), entries});
  };
  size_t count = 0;
  size_t bytes = 0;
  // Only an empty queue wakes the stream, so it stops short just when the buffer has plenty.
  while (fetched_ < until_ && (count < queued || buffered_bytes_ < room_.buffered_bytes())) {
    const Owned<rd_kafka_message_t, &Librdkafka::message_destroy> message(rd.consume_queue(queue_.get(), 0));
    if (message == nullptr) break;
    if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) {
      OnError(*message);
      continue;
    }
    at_end_ = false;
    fetched_ = message->offset + 1;
    if (message->offset >= until_) break;
    if (messages == nullptr)
      messages = std::make_shared<Messages>(options_, number_, std::max(queued, count + 1) - count);
    messages->Add(*message);
    ++count;
    bytes += message->len;
    if (messages->full()) keep();
  }
  keep();
  int64_t low = 0;
  rd.get_watermark_offsets(client_.handle(), client_.topic_name().c_str(), number_, &low, &high_watermark_);
  return std::max(queued, count) >= room_.queued_messages() || bytes >= room_.queued_kilobytes() * 1000;
}

void Partition::OnError(const rd_kafka_message_t& error) {
  if (error.err != RD_KAFKA_RESP_ERR__PARTITION_EOF) {
    client_.Fail(error.err, Cat("partition ", number_, ", after offset ", fetched_, ": ", Rd().message_errstr(&error)));
  }
  // Transactions leave offsets that hold no message.
  at_end_ = true;
  fetched_ = std::max(fetched_, error.offset);
}

size_t Partition::Take(size_t most, int64_t time) {
  Slice& front = buffer_.front();
  size_t count = 1;
  for (most = std::min(most, front.entries.size()); count < most && front.entries[count].timestamp <= time;) ++count;
  if (taken_.empty() || taken_.back().messages != front.messages)
    taken_.push_back({front.messages, front.entries.first(0)});
  std::span<const Messages::Entry>& taken = taken_.back().entries;
  taken = {taken.data(), taken.size() + count};
  front.entries = front.entries.subspan(count);
  buffered_ -= count;
  if (front.entries.empty()) {
    buffered_bytes_ -= BytesOf(*front.messages);
    buffer_.pop_front();
  }
  return count;
}

void Partition::HandOver(std::vector<Slice>& slices) {
  std::ranges::move(taken_, std::back_inserter(slices));
  taken_.clear();
}

}  // namespace trident::kafka
