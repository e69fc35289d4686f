// A consumer or producer of one topic, and the questions that both ask of the cluster.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "trident/connectors/kafka/settings.h"

namespace trident::kafka {

// By partition.
using Offsets = std::map<int32_t, int64_t>;

// For one thread at a time. It fails by throwing Error, which is UNAVAILABLE for whatever waiting may cure.
class Client {
 public:
  // How long one request may take, and so how late a stop is seen.
  static constexpr int kRequestMilliseconds = 2000;

  struct Noted {
    int64_t offset;
    std::string note;
  };

  // `topic` outlives it.
  Client(rd_kafka_type_t type, const KafkaTopic& topic, OwnedConf conf, std::function<bool()> stopping);
  Client(const Client&) = delete;

  rd_kafka_t* handle() const { return handle_.get(); }
  rd_kafka_topic_t* topic() const { return topic_handle_.get(); }
  const std::string& topic_name() const { return topic_.name; }

  OwnedList ListOf(const Offsets& offsets) const;

  int32_t CountPartitions();
  // For each of these partitions, the first offset at or after a time, or kKafkaEarliest or kKafkaLatest. It is
  // negative if no message is that late.
  Offsets OffsetsAt(const Offsets& partitions, int64_t time);
  // What a consumer group has committed for any of these partitions. If `settled`, it waits for open transactions.
  std::map<int32_t, Noted> Committed(const std::string& group, const Offsets& partitions, bool settled = true);
  // Once it has been in touch with the cluster.
  std::string ClusterId();

  // Takes the library's reports, for up to that long. Throws if a login or a message was refused.
  void Serve(int milliseconds = 0);
  // Whether a connection has been lost since this was last asked.
  bool TakeLoss() { return std::exchange(lost_, false); }

  // Repeats a request that fails in a way which may pass: for some seconds, or until no broker answers.
  void Insist(const std::function<rd_kafka_resp_err_t()>& request, int pause_milliseconds = 50);
  [[noreturn]] void Fail(rd_kafka_resp_err_t code, std::string_view detail = "") const;

  // Whether to wait for such a failure to pass, rather than to have somebody mend its cause.
  static bool MayPass(rd_kafka_resp_err_t code);

 private:
  struct Close {
    // Leaving a group could wait for a broker without end, so a member does that itself.
    void operator()(rd_kafka_t* handle) const { Rd().destroy_flags(handle, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE); }
  };

  void OnError(rd_kafka_resp_err_t code, const char* reason);

  const KafkaTopic& topic_;
  std::function<bool()> stopping_;
  std::string last_trouble_;
  bool lost_ = false;
  bool all_down_ = false;
  rd_kafka_resp_err_t refusal_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::string refusal_detail_;
  std::unique_ptr<rd_kafka_t, Close> handle_;
  Owned<rd_kafka_topic_t, &Librdkafka::topic_destroy> topic_handle_;
};

}  // namespace trident::kafka
