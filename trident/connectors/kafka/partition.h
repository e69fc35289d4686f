// One partition, while it is read.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <limits>
#include <vector>

#include "trident/connectors/kafka/client.h"
#include "trident/connectors/kafka/messages.h"

namespace trident::kafka {

inline constexpr int64_t kNoEnd = std::numeric_limits<int64_t>::max();

// How much of one partition may be in memory. The more partitions there are, the less each gets.
struct Room {
  explicit Room(size_t partitions) : parts(std::clamp<size_t>(partitions / 4, 1, 32)) {}

  // librdkafka stops fetching while either of these waits in its queue.
  size_t queued_messages() const { return 50'000 / parts; }
  size_t queued_kilobytes() const { return 4096 / parts; }
  size_t fetch_bytes() const { return (size_t{1} << 20) / parts; }
  // The buffer is filled again once it holds less.
  size_t buffered_bytes() const { return (size_t{2} << 20) / parts; }

  size_t parts;
};

// librdkafka fetches into its queue, Fill moves messages from there to a buffer, and Take from that to a batch.
class Partition {
 public:
  // It gives the offsets from `from` to before `until`. What is passed by reference outlives it.
  Partition(Client& client, const KafkaSourceOptions& options, int32_t number, int64_t from, int64_t until, Room room,
            std::function<void()>& wake);
  Partition(const Partition&) = delete;
  ~Partition();

  // Returns whether librdkafka had stopped fetching for lack of room. Throws for a message that cannot be had.
  bool Fill();
  // What the broker says is the offset after the last committed message.
  void set_end(int64_t end) { end_ = end; }

  size_t buffered() const { return buffered_; }
  // Whether messages are known to exist that are not yet in the buffer.
  bool behind() const { return fetched_ < std::min(known_end(), until_); }
  bool finished() const { return buffered_ == 0 && fetched_ >= until_; }
  uint64_t lag() const { return std::max<int64_t>(0, std::min(known_end(), until_) - next()); }
  // The first offset that has not been taken.
  int64_t next() const { return buffered_ != 0 ? head().offset : std::min(fetched_, until_); }

  // These need a message in the buffer.
  const Messages::Entry& head() const { return buffer_.front().entries.front(); }
  // Takes one or more: up to `most`, and up to one that is later than `time`. Returns how many.
  size_t Take(size_t most, int64_t time);

  // Adds what has been taken since the last call.
  void HandOver(std::vector<Slice>& slices);

 private:
  int64_t known_end() const { return at_end_ ? end_ : std::max(end_, high_watermark_); }
  void OnError(const rd_kafka_message_t& error);

  Client& client_;
  const KafkaSourceOptions& options_;
  int32_t number_;
  int64_t until_;
  Room room_;
  OwnedQueue queue_;

  // The offset after the last that has left the queue.
  int64_t fetched_;
  int64_t end_ = 0;
  // It counts open transactions too, so it says nothing once the last message that can be had has come.
  int64_t high_watermark_ = 0;
  bool at_end_ = false;

  std::deque<Slice> buffer_;
  size_t buffered_ = 0;
  size_t buffered_bytes_ = 0;
  std::vector<Slice> taken_;
};

// Has `wake` called when the queue gets something, having been empty.
void WakeFor(rd_kafka_queue_t* queue, std::function<void()>& wake);

}  // namespace trident::kafka
