// Kafka topics as sources and sinks; see docs/kafka.md. Link drpc::kafka_connector.
//
// These throw Error for options that cannot be right, and connect to nothing. No description or error shows a password.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "trident/files.h"
#include "trident/sink.h"
#include "trident/source.h"

namespace trident {

struct KafkaTopic {
  // HOST:PORT, with commas between several.
  std::string brokers;
  std::string name;
  // librdkafka's settings, such as those of SASL and TLS.
  std::map<std::string, std::string> properties;
};

// For KafkaSourceOptions::start.
inline constexpr int64_t kKafkaEarliest = -2;
inline constexpr int64_t kKafkaLatest = -1;

// A message is a row.
struct KafkaSourceOptions {
  KafkaTopic topic;
  // With a shared store, the servers that name one group divide the partitions.
  std::string group;
  // By default kLines for one field and kJsonl for several.
  std::optional<FileFormat> format;
  // What a message's value holds; by default `line`.
  Schema fields;
  // Each that is not empty names one more field. With `key`, a tombstone is a row whose `fields` are null; without, it
  // is passed over.
  std::string key;
  std::string timestamp;
  std::string partition;
  std::string offset;
  // Where a stream with no position begins: one of the two above, or epoch milliseconds.
  int64_t start = kKafkaEarliest;
  // If false, it ends where the topic did when it was opened.
  bool follow = true;
  // Goes on from the earliest message, in place of failing, if retention has deleted some that were not read.
  bool skip_deleted = false;
  // How often to look for new partitions.
  std::chrono::milliseconds discover{10'000};
};

struct KafkaSinkOptions {
  KafkaTopic topic;
  // By default kLines for one field and kJsonl for several. A null in kLines is a tombstone.
  std::optional<FileFormat> format;
  // The fields of a message's value. By default all, but in kLines not the two below.
  std::vector<std::string> fields;
  // The fields that give a message's key and its timestamp, if any do.
  std::string key;
  std::string timestamp;
};

SourceSpec KafkaSource(KafkaSourceOptions options);
SinkSpec KafkaSink(KafkaSinkOptions options);

}  // namespace trident
