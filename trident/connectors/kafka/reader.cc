#include "trident/connectors/kafka/reader.h"

#include <queue>

#include "trident/error.h"

namespace trident::kafka {
namespace {

constexpr std::chrono::milliseconds kLongestWait(200);

OwnedConf ConfOf(const KafkaTopic& topic, Room room) {
  // A broker answers a connection's requests in turn, so all others wait as long as an idle fetch does.
  const Properties defaults = {{"fetch.wait.max.ms", "100"},
                               {"isolation.level", "read_committed"},
                               {"max.partition.fetch.bytes", std::to_string(room.fetch_bytes())},
                               {"queued.max.messages.kbytes", std::to_string(room.queued_kilobytes())},
                               {"queued.min.messages", std::to_string(room.queued_messages())}};
  const Properties fixed = {{"auto.commit.enable", "false"},
                            {"auto.offset.reset", "error"},
                            {"enable.auto.commit", "false"},
                            {"enable.auto.offset.store", "false"},
                            {"enable.partition.eof", "true"}};
  return Configure(topic, defaults, fixed);
}

}  // namespace

Reader::Reader(const KafkaSourceOptions& options, const SourceContext& context, Room room)
    : options_(options),
      context_(context),
      room_(room),
      next_survey_(std::chrono::steady_clock::now() + options.discover),
      wake_([this] {
        context_.wake();
        const std::lock_guard lock(mutex_);
        woken_ = true;
        arrived_.notify_one();
      }),
      client_(RD_KAFKA_CONSUMER, options.topic, ConfOf(options.topic, room), context.stopping),
      reports_(Rd().queue_get_main(client_.handle())) {
  WakeFor(reports_.get(), wake_);
}

void Reader::Start(const Offsets& from, const Offsets& until) {
  // A new client's first question must be one that waits for a broker, and for the topic.
  if (!from.empty()) client_.CountPartitions();
  const Offsets ends = until.empty() ? client_.OffsetsAt(from, kKafkaLatest) : until;
  for (const auto& [number, offset] : from) {
    const int64_t end = ends.at(number);
    partitions_.try_emplace(number, client_, options_, number, offset, until.empty() ? kNoEnd : end, room_, wake_)
        .first->second.set_end(end);
  }
}

void Reader::Fill() {
  client_.Serve();
  bool stalled = false;
  for (auto& [number, partition] : partitions_) stalled |= partition.Fill();
  const bool survey = client_.TakeLoss() || std::chrono::steady_clock::now() >= next_survey_;
  if (survey) {
    partitions_seen_ = client_.CountPartitions();
    surveyed_ = true;
    next_survey_ = std::chrono::steady_clock::now() + options_.discover;
  }
  // librdkafka takes up to a second to see that a queue has room again, unless a request wakes its thread.
  if (survey || stalled) AskForEnds();
}

void Reader::AskForEnds() {
  Offsets numbers;
  for (const auto& [number, partition] : partitions_) numbers[number] = 0;
  for (const auto& [number, end] : client_.OffsetsAt(numbers, kKafkaLatest)) partitions_.at(number).set_end(end);
}

void Reader::Await() {
  if (context_.stopping()) throw Error(absl::StatusCode::kCancelled, "the stream is being stopped");
  std::unique_lock lock(mutex_);
  arrived_.wait_for(lock, kLongestWait, [this] { return woken_; });
  woken_ = false;
}

size_t Reader::TakeInTimeOrder(size_t most, std::vector<Slice>& slices) {
  using Head = std::pair<int64_t, Partition*>;
  std::priority_queue<Head, std::vector<Head>, std::greater<>> heads;
  const auto offer = [&heads](Partition& partition) {
    if (partition.buffered() != 0) heads.emplace(partition.head().timestamp, &partition);
    return partition.buffered() != 0 || !partition.behind();
  };
  bool known = true;
  for (auto& [number, partition] : partitions_) known &= offer(partition);
  size_t count = 0;
  while (known && count < most && !heads.empty()) {
    Partition& earliest = *heads.top().second;
    heads.pop();
    count += earliest.Take(most - count, heads.empty() ? kNoEnd : heads.top().first);
    known = offer(earliest);
  }
  for (auto& [number, partition] : partitions_) partition.HandOver(slices);
  return count;
}

}  // namespace trident::kafka
