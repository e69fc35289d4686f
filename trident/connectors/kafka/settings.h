// Turns a topic's properties into librdkafka's configuration.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "trident/connectors/kafka/library.h"
#include "trident/kafka.h"

namespace trident::kafka {

using Properties = std::map<std::string, std::string>;
using OwnedConf = Owned<rd_kafka_conf_t, &Librdkafka::conf_destroy>;

// These throw Error for what cannot work.
void Check(const KafkaTopic& topic);
void CheckFormat(FileFormat format, size_t fields);

// The user's properties override `defaults`, and `fixed` overrides them.
OwnedConf Configure(const KafkaTopic& topic, const Properties& defaults = {}, const Properties& fixed = {});

// `text` without the topic's passwords and keys.
std::string WithoutSecretsOf(const KafkaTopic& topic, std::string_view text);

// `Kafka topic "name"`.
std::string TitleOf(const KafkaTopic& topic);

}  // namespace trident::kafka
