// Reads some partitions of a topic, through one connection to each broker.
#pragma once

#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>

#include "trident/connectors/kafka/partition.h"

namespace trident::kafka {

// For one thread at a time. Once it has thrown, it is of no more use.
class Reader {
 public:
  // Both outlive it. The context is woken when messages arrive.
  Reader(const KafkaSourceOptions& options, const SourceContext& context, Room room);

  Client& client() { return client_; }
  Room room() const { return room_; }
  std::map<int32_t, Partition>& partitions() { return partitions_; }

  // Starts fetching these partitions, up to `until` if that has them.
  void Start(const Offsets& from, const Offsets& until = {});
  // Buffers what has arrived. Now and then it asks the brokers too, and so throws if they are gone.
  void Fill();
  // Waits a while for more to arrive.
  void Await();
  // How many partitions the topic had when Fill last asked; 0 until it has.
  int32_t partitions_seen() const { return partitions_seen_; }
  // Whether Fill has asked since this last did.
  bool TakeSurvey() { return std::exchange(surveyed_, false); }

  // Takes up to that many messages, the earliest first, so that no partition runs ahead and makes the others' rows late
  // for a window. So it stops when it needs more of a partition that is behind.
  size_t TakeInTimeOrder(size_t most, std::vector<Slice>& slices);

 private:
  void AskForEnds();

  const KafkaSourceOptions& options_;
  const SourceContext& context_;
  Room room_;
  std::chrono::steady_clock::time_point next_survey_;
  int32_t partitions_seen_ = 0;
  bool surveyed_ = false;

  std::mutex mutex_;
  std::condition_variable arrived_;
  bool woken_ = false;
  std::function<void()> wake_;

  Client client_;
  OwnedQueue reports_;
  std::map<int32_t, Partition> partitions_;
};

}  // namespace trident::kafka
