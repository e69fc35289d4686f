#include "trident/connectors/kafka/producer.h"

#include <array>
#include <cstring>

namespace trident::kafka {
namespace {

constexpr int kRoomMilliseconds = 5;

OwnedConf ConfOf(const KafkaTopic& topic, const std::string& id, bool job) {
  // Keys go to the partitions that Java's producer would choose.
  Properties defaults = {{"partitioner", "murmur2_random"}, {"queue.buffering.max.kbytes", "32768"}};
  // Sending a mark outlasts its own timeout while a request is unanswered, so this is how late a stop may be seen.
  defaults["socket.timeout.ms"] = "10000";
  Properties fixed = {{"delivery.report.only.error", "true"}, {"enable.idempotence", "true"}};
  if (!id.empty()) fixed["transactional.id"] = id;
  // A job's whole input may be one batch. This is the most that brokers allow by default.
  if (!id.empty() && job) defaults["transaction.timeout.ms"] = "900000";
  return Configure(topic, defaults, fixed);
}

}  // namespace

Producer::Producer(const KafkaTopic& topic, std::string id, const SinkContext& context)
    : id_(std::move(id)), client_(RD_KAFKA_PRODUCER, topic, ConfOf(topic, id_, context.job), context.stopping) {
  client_.CountPartitions();
}

Producer::~Producer() {
  // Until an open transaction ends, it holds up all who read its partitions.
  if (open_) OwnedError(Rd().abort_transaction(client_.handle(), Client::kRequestMilliseconds)).reset();
  Rd().purge(client_.handle(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  Rd().poll(client_.handle(), 0);
}

std::optional<Producer::Mark> Producer::ReadMark() {
  const std::map<int32_t, Mark> marks = client_.Committed(id_, {{0, 0}}, taken_over_);
  return marks.empty() ? std::nullopt : std::optional(marks.begin()->second);
}

void Producer::TakeOver() {
  Transact([this] { return Rd().init_transactions(client_.handle(), Client::kRequestMilliseconds); });
  taken_over_ = true;
}

void Producer::Send(const Message& message) {
  if (!id_.empty() && !open_) {
    Transact([this] { return Rd().begin_transaction(client_.handle()); });
    open_ = true;
  }
  const auto bytes = [](rd_kafka_vtype_t type, std::optional<std::string_view> text) {
    return rd_kafka_vu_t{type, {.mem = {text ? const_cast<char*>(text->data()) : nullptr, text ? text->size() : 0}}};
  };
  const std::array<rd_kafka_vu_t, 5> parts = {{{RD_KAFKA_VTYPE_RKT, {.rkt = client_.topic()}},
                                               {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
                                               {RD_KAFKA_VTYPE_TIMESTAMP, {.i64 = message.timestamp}},
                                               bytes(RD_KAFKA_VTYPE_KEY, message.key),
                                               bytes(RD_KAFKA_VTYPE_VALUE, message.value)}};
  const auto send = [&] {
    const OwnedError error(Rd().produceva(client_.handle(), parts.data(), parts.size()));
    return Rd().error_code(error.get());
  };
  rd_kafka_resp_err_t code = send();
  if (code == RD_KAFKA_RESP_ERR__QUEUE_FULL) {
    client_.Insist([&] { return (code = send()) == RD_KAFKA_RESP_ERR__QUEUE_FULL ? code : RD_KAFKA_RESP_ERR_NO_ERROR; },
                   kRoomMilliseconds);
  }
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  client_.Serve();
  client_.Fail(code);
}

void Producer::Commit(const Mark& mark) {
  if (id_.empty()) {
    client_.Insist([this] { return Rd().flush(client_.handle(), Client::kRequestMilliseconds); });
    client_.Serve();
    return;
  }
  const OwnedList offsets = client_.ListOf({{0, mark.offset}});
  // The list frees it.
  offsets->elems[0].metadata = strdup(mark.note.c_str());
  offsets->elems[0].metadata_size = mark.note.size();
  const Owned<rd_kafka_consumer_group_metadata_t, &Librdkafka::consumer_group_metadata_destroy> group(
      Rd().consumer_group_metadata_new(id_.c_str()));
  Transact([&] {
    return Rd().send_offsets_to_transaction(client_.handle(), offsets.get(), group.get(), Client::kRequestMilliseconds);
  });
  Transact([this] { return Rd().commit_transaction(client_.handle(), Client::kRequestMilliseconds); });
  open_ = false;
}

void Producer::Transact(const std::function<rd_kafka_error_t*()>& request) {
  client_.Insist([&] {
    const OwnedError error(request());
    if (error == nullptr) return RD_KAFKA_RESP_ERR_NO_ERROR;
    if (Rd().error_is_retriable(error.get()) != 0) return Rd().error_code(error.get());
    // A message that was refused says more than the transaction that it spoilt.
    client_.Serve();
    client_.Fail(Rd().error_code(error.get()), Rd().error_string(error.get()));
  });
}

}  // namespace trident::kafka
