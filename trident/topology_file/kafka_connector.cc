// The `kafka` source and sink.
#include "absl/strings/str_join.h"
#include "trident/functions/times.h"
#include "trident/kafka.h"
#include "trident/topology_file/connectors.h"

namespace trident::yaml {
namespace {

Keys TopicKeys() {
  return {
      {"brokers", shape::Names(), "HOST:PORT, or several", kRequired},
      {"topic", shape::Text(), "Its name", kRequired},
      {"format", shape::Choice({"lines", "csv", "tsv", "jsonl"}),
       "How a message's value is spelt [lines for one field, else jsonl]"},
      {"properties", shape::MapOf(shape::Any()), "librdkafka's settings, such as those of SASL and TLS"},
  };
}

KafkaTopic ReadTopic(const Settings& kafka, const FileContext& context) {
  KafkaTopic topic{.brokers = absl::StrJoin(kafka.Names("brokers"), ","), .name = kafka.Get("topic").Text()};
  const std::optional<Setting> properties = kafka.Find("properties");
  if (!properties) return topic;
  for (const auto& [value, line] : properties->Entries()) {
    // For ssl.ca.location, `probe` asks librdkafka to look in the usual places.
    const bool path = value.name().ends_with(".location") && value.Text() != "probe";
    topic.properties[value.name()] = path ? context.InputPath(value, value.Text()) : value.Text();
  }
  return topic;
}

std::optional<FileFormat> ReadFormat(const Settings& kafka) {
  const std::optional<Setting> format = kafka.Find("format");
  return format ? std::optional(static_cast<FileFormat>(format->OneOf("format"))) : std::nullopt;
}

int64_t ReadStart(const Setting& start) {
  if (start.Text() == "earliest") return kKafkaEarliest;
  if (start.Text() == "latest") return kKafkaLatest;
  const Value value = start.node().ToValue();
  const std::optional<int64_t> time = value.type() == Type::kInt ? value.as_int() : ReadIsoTime(start.Text());
  if (!time || *time < 0) start.Fail("earliest, latest, or a time in epoch milliseconds or ISO 8601");
  return *time;
}

Keys KafkaSourceKeys() {
  return TopicKeys() +
         Keys{
             {"group", shape::Text(), "With a shared store, the servers that name one group divide the partitions"},
             {"fields", FieldsShape(), "What a message's value holds [line]"},
             {"key", shape::Text(), "Names a field for the message's key"},
             {"timestamp", shape::Text(), "Names a field for the message's timestamp"},
             {"partition", shape::Text(), "Names a field for the message's partition"},
             {"offset", shape::Text(), "Names a field for the message's offset"},
             {"start", shape::Any(), "Where a new stream begins: earliest, latest or a time [earliest]"},
             {"follow", shape::Flag(), "If false, it ends where the topic did when it began [true]"},
             {"skip_deleted", shape::Flag(), "Goes on if retention has deleted messages that were not read"},
             {"discover", shape::Duration(), "How often to look for new partitions [10s]"},
         };
}

Keys KafkaSinkKeys() {
  return TopicKeys() + Keys{
                           {"fields", shape::Names(), "The fields of a message's value [all]"},
                           {"key", shape::Text(), "The field that is the message's key"},
                           {"timestamp", shape::Text(), "The field that is the message's timestamp [the present]"},
                       };
}

SourceSpec ReadKafkaSource(const Settings& kafka, const FileContext& context) {
  KafkaSourceOptions options{.topic = ReadTopic(kafka, context),
                             .group = kafka.Text("group"),
                             .format = ReadFormat(kafka),
                             .key = kafka.Text("key"),
                             .timestamp = kafka.Text("timestamp"),
                             .partition = kafka.Text("partition"),
                             .offset = kafka.Text("offset"),
                             .skip_deleted = kafka.Flag("skip_deleted")};
  if (const auto fields = kafka.Find("fields")) {
    options.fields = ReadFields(*fields, Type::kString);
    const bool json = options.format ? options.format == FileFormat::kJsonl : options.fields.size() > 1;
    if (json) options.fields = ReadFields(*fields, Type::kAny);
  }
  if (const auto start = kafka.Find("start")) options.start = ReadStart(*start);
  if (const auto follow = kafka.Find("follow")) options.follow = follow->Flag();
  if (const auto discover = kafka.Find("discover")) options.discover = discover->Milliseconds();
  return KafkaSource(std::move(options));
}

SinkSpec ReadKafkaSink(const Settings& kafka, const FileContext& context) {
  return KafkaSink({.topic = ReadTopic(kafka, context),
                    .format = ReadFormat(kafka),
                    .fields = kafka.Names("fields"),
                    .key = kafka.Text("key"),
                    .timestamp = kafka.Text("timestamp")});
}

}  // namespace

Connector<SourceSpec> KafkaSourceConnector() {
  return {"kafka", "Reads a Kafka topic", KafkaSourceKeys(), ReadKafkaSource};
}

Connector<SinkSpec> KafkaSinkConnector() {
  return {"kafka", "Writes to a Kafka topic", KafkaSinkKeys(), ReadKafkaSink};
}

}  // namespace trident::yaml
