#include "trident/connectors/kafka/group.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <span>
#include <thread>

#include "trident/connectors/kafka/client.h"
#include "trident/execution/threads.h"
#include "trident/text/message.h"

namespace trident::kafka {
namespace {

constexpr int kPollMilliseconds = 200;
constexpr std::chrono::seconds kPause(1);

// One consumer, from joining until it leaves.
class Session {
 public:
  Session(const KafkaSourceOptions& options, const GroupContext& context, std::function<bool()> leaving)
      : options_(options), context_(context), client_(RD_KAFKA_CONSUMER, options.topic, Conf(), std::move(leaving)) {
    client_.CountPartitions();
    events_.reset(Rd().queue_get_consumer(client_.handle()));
    const OwnedList topics = client_.ListOf({{RD_KAFKA_PARTITION_UA, 0}});
    client_.Insist([&] { return Rd().subscribe(client_.handle(), topics.get()); });
  }

  ~Session() {
    // Leaving hands the partitions on at once. Without a broker the session's timeout does.
    const OwnedError refused(Rd().consumer_close_queue(client_.handle(), events_.get()));
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(Client::kRequestMilliseconds);
    while (refused == nullptr && Rd().consumer_closed(client_.handle()) == 0 &&
           std::chrono::steady_clock::now() < deadline) {
      NextEvent(10);
    }
  }

  void Serve() {
    client_.Serve();
    if (client_.TakeLoss()) client_.CountPartitions();
    const OwnedEvent event = NextEvent(kPollMilliseconds);
    if (event == nullptr) return;
    const rd_kafka_resp_err_t code = Rd().event_error(event.get());
    if (code == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
      OnAssigned(*Rd().event_topic_partition_list(event.get()));
    } else if (code == RD_KAFKA_RESP_ERR__REVOKE_PARTITIONS) {
      // In a rebalance it reads on, as it mostly gets the same partitions back, and the store fences any that move.
      if (lost_) context_.assigned({}, partitions_);
    } else if (code == RD_KAFKA_RESP_ERR__FATAL || (code != RD_KAFKA_RESP_ERR_NO_ERROR && !Client::MayPass(code))) {
      client_.Fail(code, Rd().event_error_string(event.get()));
    }
  }

 private:
  OwnedConf Conf() const {
    const Properties defaults = {{"heartbeat.interval.ms", "1000"},
                                 {"session.timeout.ms", "10000"},
                                 {"topic.metadata.refresh.interval.ms", std::to_string(options_.discover.count())}};
    const Properties fixed = {
        {"enable.auto.commit", "false"}, {"group.id", options_.group}, {"partition.assignment.strategy", "range"}};
    OwnedConf conf = Configure(options_.topic, defaults, fixed);
    Rd().conf_set_events(conf.get(), RD_KAFKA_EVENT_REBALANCE);
    return conf;
  }

  // Every rebalance must be answered. This consumer takes no partition, so it fetches nothing.
  OwnedEvent NextEvent(int milliseconds) {
    OwnedEvent event(Rd().queue_poll(events_.get(), milliseconds));
    if (Rd().event_type(event.get()) != RD_KAFKA_EVENT_REBALANCE) return event;
    lost_ = Rd().assignment_lost(client_.handle()) != 0;
    const OwnedList none = client_.ListOf({});
    Rd().assign(client_.handle(),
                Rd().event_error(event.get()) == RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS ? none.get() : nullptr);
    return event;
  }

  void OnAssigned(const rd_kafka_topic_partition_list_t& list) {
    std::vector<size_t> owned;
    for (const rd_kafka_topic_partition_t& entry : std::span(list.elems, list.cnt)) owned.push_back(entry.partition);
    std::ranges::sort(owned);
    partitions_ = std::max<size_t>(client_.CountPartitions(), owned.empty() ? 0 : owned.back() + 1);
    if (options_.start == kKafkaLatest) NoteEnds();
    context_.assigned(std::move(owned), partitions_);
    context_.trouble(absl::OkStatus());
  }

  // Each partition has a position of its own, so only the group can tell one that is added from those that it began
  // with.
  void NoteEnds() {
    Offsets all;
    for (size_t partition = 0; partition < partitions_; ++partition) all[static_cast<int32_t>(partition)] = 0;
    if (!client_.Committed(options_.group, all).empty()) return;
    const OwnedList ends = client_.ListOf(client_.OffsetsAt(all, kKafkaLatest));
    const rd_kafka_resp_err_t code = Rd().commit(client_.handle(), ends.get(), 0);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) client_.Fail(code);
  }

  const KafkaSourceOptions& options_;
  const GroupContext& context_;
  Client client_;
  OwnedQueue events_;
  size_t partitions_ = 0;
  bool lost_ = false;
};

// Joins again whenever a session fails.
class Member {
 public:
  Member(std::shared_ptr<const KafkaSourceOptions> options, GroupContext context)
      : options_(std::move(options)), context_(std::move(context)), thread_(StartThread([this] { Serve(); })) {}

  ~Member() {
    {
      const std::lock_guard lock(mutex_);
      leaving_ = true;
    }
    left_.notify_all();
    thread_.join();
  }

 private:
  void Serve() {
    while (!leaving_) {
      try {
        Session session(*options_, context_, [this] { return leaving_.load(); });
        while (!leaving_) session.Serve();
      } catch (...) {
        if (leaving_) return;
        context_.trouble(CurrentFailure(""));
        context_.assigned({}, 0);
      }
      std::unique_lock lock(mutex_);
      left_.wait_for(lock, kPause, [this] { return leaving_.load(); });
    }
  }

  std::shared_ptr<const KafkaSourceOptions> options_;
  GroupContext context_;
  std::mutex mutex_;
  std::condition_variable left_;
  std::atomic<bool> leaving_ = false;
  std::thread thread_;
};

}  // namespace

std::shared_ptr<void> Join(std::shared_ptr<const KafkaSourceOptions> options, GroupContext context) {
  return std::make_shared<Member>(std::move(options), std::move(context));
}

}  // namespace trident::kafka
