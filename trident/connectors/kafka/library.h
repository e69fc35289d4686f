// librdkafka, loaded on first use, so that a server which reads no topic neither waits for it nor holds it.
#pragma once

#include <librdkafka/rdkafka.h>

#include <memory>

namespace trident::kafka {

// Throws Error if the library is not installed.
void* FindInLibrdkafka(const char* name);

// NOLINTBEGIN(bugprone-macro-parentheses): it declares `name`.
#define DRPC_RDKAFKA(name) \
  decltype(&rd_kafka_##name) name = reinterpret_cast<decltype(&rd_kafka_##name)>(FindInLibrdkafka("rd_kafka_" #name))
// NOLINTEND(bugprone-macro-parentheses)

// Each member is the function of that name after "rd_kafka_".
struct Librdkafka {
  decltype(&rd_kafka_new) create = reinterpret_cast<decltype(&rd_kafka_new)>(FindInLibrdkafka("rd_kafka_new"));
  DRPC_RDKAFKA(abort_transaction);
  DRPC_RDKAFKA(AdminOptions_destroy);
  DRPC_RDKAFKA(AdminOptions_new);
  DRPC_RDKAFKA(AdminOptions_set_request_timeout);
  DRPC_RDKAFKA(AdminOptions_set_require_stable_offsets);
  DRPC_RDKAFKA(assign);
  DRPC_RDKAFKA(assignment_lost);
  DRPC_RDKAFKA(begin_transaction);
  DRPC_RDKAFKA(clusterid);
  DRPC_RDKAFKA(commit);
  DRPC_RDKAFKA(commit_transaction);
  DRPC_RDKAFKA(conf_destroy);
  DRPC_RDKAFKA(conf_get);
  DRPC_RDKAFKA(conf_new);
  DRPC_RDKAFKA(conf_set);
  DRPC_RDKAFKA(conf_set_dr_msg_cb);
  DRPC_RDKAFKA(conf_set_error_cb);
  DRPC_RDKAFKA(conf_set_events);
  DRPC_RDKAFKA(conf_set_log_cb);
  DRPC_RDKAFKA(conf_set_opaque);
  DRPC_RDKAFKA(consume_queue);
  DRPC_RDKAFKA(consume_start_queue);
  DRPC_RDKAFKA(consume_stop);
  DRPC_RDKAFKA(consumer_close_queue);
  DRPC_RDKAFKA(consumer_closed);
  DRPC_RDKAFKA(consumer_group_metadata_destroy);
  DRPC_RDKAFKA(consumer_group_metadata_new);
  DRPC_RDKAFKA(destroy_flags);
  DRPC_RDKAFKA(err2str);
  DRPC_RDKAFKA(error_code);
  DRPC_RDKAFKA(error_destroy);
  DRPC_RDKAFKA(error_is_retriable);
  DRPC_RDKAFKA(error_string);
  DRPC_RDKAFKA(event_destroy);
  DRPC_RDKAFKA(event_error);
  DRPC_RDKAFKA(event_error_string);
  DRPC_RDKAFKA(event_ListConsumerGroupOffsets_result);
  DRPC_RDKAFKA(event_topic_partition_list);
  DRPC_RDKAFKA(event_type);
  DRPC_RDKAFKA(flush);
  DRPC_RDKAFKA(get_watermark_offsets);
  DRPC_RDKAFKA(group_result_error);
  DRPC_RDKAFKA(group_result_partitions);
  DRPC_RDKAFKA(init_transactions);
  DRPC_RDKAFKA(last_error);
  DRPC_RDKAFKA(ListConsumerGroupOffsets);
  DRPC_RDKAFKA(ListConsumerGroupOffsets_destroy);
  DRPC_RDKAFKA(ListConsumerGroupOffsets_new);
  DRPC_RDKAFKA(ListConsumerGroupOffsets_result_groups);
  DRPC_RDKAFKA(mem_free);
  DRPC_RDKAFKA(message_destroy);
  DRPC_RDKAFKA(message_errstr);
  DRPC_RDKAFKA(message_timestamp);
  DRPC_RDKAFKA(metadata);
  DRPC_RDKAFKA(metadata_destroy);
  DRPC_RDKAFKA(offsets_for_times);
  DRPC_RDKAFKA(poll);
  DRPC_RDKAFKA(produceva);
  DRPC_RDKAFKA(purge);
  DRPC_RDKAFKA(queue_cb_event_enable);
  DRPC_RDKAFKA(queue_destroy);
  DRPC_RDKAFKA(queue_get_consumer);
  DRPC_RDKAFKA(queue_get_main);
  DRPC_RDKAFKA(queue_length);
  DRPC_RDKAFKA(queue_new);
  DRPC_RDKAFKA(queue_poll);
  DRPC_RDKAFKA(send_offsets_to_transaction);
  DRPC_RDKAFKA(subscribe);
  DRPC_RDKAFKA(topic_destroy);
  DRPC_RDKAFKA(topic_new);
  DRPC_RDKAFKA(topic_partition_list_add);
  DRPC_RDKAFKA(topic_partition_list_destroy);
  DRPC_RDKAFKA(topic_partition_list_new);
  DRPC_RDKAFKA(version);
};

#undef DRPC_RDKAFKA

inline const Librdkafka& Rd() {
  static const Librdkafka library;
  return library;
}

template <auto kDestroy>
struct Destroy {
  void operator()(auto* object) const { (Rd().*kDestroy)(object); }
};

template <typename T, auto kDestroy>
using Owned = std::unique_ptr<T, Destroy<kDestroy>>;

using OwnedError = Owned<rd_kafka_error_t, &Librdkafka::error_destroy>;
using OwnedEvent = Owned<rd_kafka_event_t, &Librdkafka::event_destroy>;
using OwnedList = Owned<rd_kafka_topic_partition_list_t, &Librdkafka::topic_partition_list_destroy>;
using OwnedQueue = Owned<rd_kafka_queue_t, &Librdkafka::queue_destroy>;

}  // namespace trident::kafka
