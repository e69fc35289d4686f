// Writes messages to a topic, in transactions if it has an id for them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "trident/connectors/kafka/client.h"
#include "trident/sink.h"

namespace trident::kafka {

struct Message {
  std::optional<std::string_view> key;
  // A tombstone has none.
  std::optional<std::string_view> value;
  // 0 for now.
  int64_t timestamp = 0;
};

// For one thread at a time. Once it has thrown, it is of no more use.
//
// Each transaction carries a mark: an offset of the consumer group that is named like the transactions. Kafka commits
// the two together, so the mark tells what became of a commit whose answer was never seen.
class Producer {
 public:
  using Mark = Client::Noted;

  // `topic` outlives it.
  Producer(const KafkaTopic& topic, std::string id, const SinkContext& context);
  // Aborts what has not been committed.
  ~Producer();

  // The last that was committed, as far as can be seen without disturbing another producer with this id.
  std::optional<Mark> ReadMark();
  // Ends the transaction of any other producer with this id, and fences it off. ReadMark is final after this.
  void TakeOver();

  void Send(const Message& message);
  // Returns once the brokers have all that was sent.
  void Commit(const Mark& mark);

 private:
  void Transact(const std::function<rd_kafka_error_t*()>& request);

  std::string id_;
  Client client_;
  bool taken_over_ = false;
  bool open_ = false;
};

}  // namespace trident::kafka
