#include "trident/connectors/kafka/client.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <span>

#include "trident/text/message.h"

namespace trident::kafka {
namespace {

constexpr std::chrono::seconds kPatience(15);
// A topic that has just been made, perhaps by the very question, is unknown for a moment.
constexpr int kAsksForTopic = 20;
// Before this version it sends a nonce that Kafka 4 takes for a wrong password.
constexpr int kScramMended = 0x02060100;

absl::StatusCode CodeOf(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR__AUTHENTICATION:
    case RD_KAFKA_RESP_ERR_SASL_AUTHENTICATION_FAILED:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_SASL_MECHANISM:
      return absl::StatusCode::kUnauthenticated;
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
      return absl::StatusCode::kPermissionDenied;
    case RD_KAFKA_RESP_ERR__BAD_COMPRESSION:
    case RD_KAFKA_RESP_ERR__BAD_MSG:
      return absl::StatusCode::kDataLoss;
    case RD_KAFKA_RESP_ERR__INVALID_ARG:
    case RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED:
    case RD_KAFKA_RESP_ERR_INCONSISTENT_GROUP_PROTOCOL:
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
    case RD_KAFKA_RESP_ERR_INVALID_SESSION_TIMEOUT:
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION:
      return absl::StatusCode::kFailedPrecondition;
    // That includes an offset out of range, as the next reader begins by finding out why.
    default:
      return absl::StatusCode::kUnavailable;
  }
}

}  // namespace

Client::Client(rd_kafka_type_t type, const KafkaTopic& topic, OwnedConf conf, std::function<bool()> stopping)
    : topic_(topic), stopping_(std::move(stopping)) {
  Rd().conf_set_opaque(conf.get(), this);
  Rd().conf_set_error_cb(conf.get(), [](rd_kafka_t*, int code, const char* reason, void* self) {
    static_cast<Client*>(self)->OnError(static_cast<rd_kafka_resp_err_t>(code), reason);
  });
  Rd().conf_set_dr_msg_cb(conf.get(), [](rd_kafka_t*, const rd_kafka_message_t* message, void* self) {
    Client& client = *static_cast<Client*>(self);
    if (client.refusal_ == RD_KAFKA_RESP_ERR_NO_ERROR) client.refusal_ = message->err;
  });
  std::array<char, 512> why{};
  handle_.reset(Rd().create(type, conf.get(), why.data(), why.size()));
  if (handle_ == nullptr) Fail(RD_KAFKA_RESP_ERR__INVALID_ARG, why.data());
  std::ignore = conf.release();  // The handle has it now.
  topic_handle_.reset(Rd().topic_new(handle(), topic.name.c_str(), nullptr));
  if (topic_handle_ == nullptr) Fail(Rd().last_error());
}

OwnedList Client::ListOf(const Offsets& offsets) const {
  OwnedList list(Rd().topic_partition_list_new(static_cast<int>(offsets.size())));
  for (const auto& [partition, offset] : offsets) {
    Rd().topic_partition_list_add(list.get(), topic_.name.c_str(), partition)->offset = offset;
  }
  return list;
}

int32_t Client::CountPartitions() {
  int32_t count = 0;
  Insist([&] {
    const rd_kafka_metadata_t* answer = nullptr;
    const rd_kafka_resp_err_t code = Rd().metadata(handle(), 0, topic(), &answer, kRequestMilliseconds);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) return code;
    const Owned<const rd_kafka_metadata_t, &Librdkafka::metadata_destroy> owned(answer);
    if (answer->topic_cnt != 1) return RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
    count = answer->topics[0].partition_cnt;
    return answer->topics[0].err;
  });
  return count;
}

Offsets Client::OffsetsAt(const Offsets& partitions, int64_t time) {
  Offsets offsets;
  if (partitions.empty()) return offsets;
  Insist([&] {
    const OwnedList list = ListOf(partitions);
    for (rd_kafka_topic_partition_t& question : std::span(list->elems, list->cnt)) question.offset = time;
    rd_kafka_resp_err_t code = Rd().offsets_for_times(handle(), list.get(), kRequestMilliseconds);
    for (const rd_kafka_topic_partition_t& answer : std::span(list->elems, list->cnt)) {
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR) code = answer.err;
      // One that was not answered still holds the question.
      if (code == RD_KAFKA_RESP_ERR_NO_ERROR && time < 0 && answer.offset < 0)
        code = RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
      offsets[answer.partition] = answer.offset;
    }
    return code;
  });
  return offsets;
}

std::map<int32_t, Client::Noted> Client::Committed(const std::string& group, const Offsets& partitions, bool settled) {
  const Librdkafka& rd = Rd();
  // When the answer is that the coordinator has moved, librdkafka 2.0 tells the handle's group, and crashes if it has
  // none. This one never joins.
  const Client asker(RD_KAFKA_CONSUMER, topic_,
                     Configure(topic_, {}, {{"enable.auto.commit", "false"}, {"group.id", group}}), stopping_);
  const Owned<rd_kafka_AdminOptions_t, &Librdkafka::AdminOptions_destroy> options(
      rd.AdminOptions_new(asker.handle(), RD_KAFKA_ADMIN_OP_LISTCONSUMERGROUPOFFSETS));
  rd.AdminOptions_set_request_timeout(options.get(), kRequestMilliseconds, nullptr, 0);
  OwnedError(rd.AdminOptions_set_require_stable_offsets(options.get(), settled ? 1 : 0)).reset();
  const Owned<rd_kafka_ListConsumerGroupOffsets_t, &Librdkafka::ListConsumerGroupOffsets_destroy> question(
      rd.ListConsumerGroupOffsets_new(group.c_str(), ListOf(partitions).get()));
  const OwnedQueue answers(rd.queue_new(asker.handle()));
  std::map<int32_t, Noted> found;
  Insist([&] {
    rd_kafka_ListConsumerGroupOffsets_t* questions = question.get();
    rd.ListConsumerGroupOffsets(asker.handle(), &questions, 1, options.get(), answers.get());
    const OwnedEvent event(rd.queue_poll(answers.get(), -1));
    if (rd.event_error(event.get()) != RD_KAFKA_RESP_ERR_NO_ERROR) return rd.event_error(event.get());
    size_t groups = 0;
    const rd_kafka_group_result_t* const answer =
        *rd.ListConsumerGroupOffsets_result_groups(rd.event_ListConsumerGroupOffsets_result(event.get()), &groups);
    if (const rd_kafka_error_t* error = rd.group_result_error(answer)) return rd.error_code(error);
    const rd_kafka_topic_partition_list_t& list = *rd.group_result_partitions(answer);
    for (const rd_kafka_topic_partition_t& entry : std::span(list.elems, list.cnt)) {
      if (entry.err != RD_KAFKA_RESP_ERR_NO_ERROR) return entry.err;
      const std::string_view note(static_cast<const char*>(entry.metadata), entry.metadata_size);
      if (entry.offset >= 0) found[entry.partition] = {entry.offset, std::string(note)};
    }
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  });
  return found;
}

std::string Client::ClusterId() {
  char* const id = Rd().clusterid(handle(), kRequestMilliseconds);
  std::string copy = id != nullptr ? id : "";
  Rd().mem_free(handle(), id);
  return copy;
}

void Client::Serve(int milliseconds) {
  Rd().poll(handle(), milliseconds);
  if (refusal_ != RD_KAFKA_RESP_ERR_NO_ERROR) Fail(refusal_, refusal_detail_);
}

void Client::OnError(rd_kafka_resp_err_t code, const char* reason) {
  lost_ = true;
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN) {
    all_down_ = true;
  } else if (MayPass(code)) {
    last_trouble_ = reason;
  } else {
    refusal_ = code;
    refusal_detail_ = reason;
    if (refusal_detail_.find("SCRAM") != std::string::npos && Rd().version() < kScramMended) {
      refusal_detail_ += "; with Kafka 4, SCRAM needs librdkafka 2.6.1 or later";
    }
  }
}

void Client::Insist(const std::function<rd_kafka_resp_err_t()>& request, int pause_milliseconds) {
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  for (int failures = 0;; ++failures) {
    const rd_kafka_resp_err_t code = request();
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR) break;
    Serve(pause_milliseconds);
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART && failures >= kAsksForTopic) Fail(code, "it does not exist");
    const bool unanswered = code == RD_KAFKA_RESP_ERR__TRANSPORT || code == RD_KAFKA_RESP_ERR__TIMED_OUT;
    if (!MayPass(code) || (unanswered && all_down_) || stopping_() || std::chrono::steady_clock::now() > deadline) {
      Fail(code, unanswered && !last_trouble_.empty() ? "no broker answers: " + last_trouble_ : "");
    }
  }
  all_down_ = false;
  last_trouble_.clear();
}

void Client::Fail(rd_kafka_resp_err_t code, std::string_view detail) const {
  throw Error(CodeOf(code),
              Cat(TitleOf(topic_), ": ", WithoutSecretsOf(topic_, detail.empty() ? Rd().err2str(code) : detail)));
}

bool Client::MayPass(rd_kafka_resp_err_t code) { return CodeOf(code) == absl::StatusCode::kUnavailable; }

}  // namespace trident::kafka
