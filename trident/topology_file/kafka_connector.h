// The `kafka` source and sink of topology files.
#pragma once

#include "trident/topology_file/connectors.h"

namespace trident::yaml {

Keys KafkaSourceKeys();
Keys KafkaSinkKeys();

SourceSpec ReadKafkaSource(const Setting& source, const FileContext& context);
SinkSpec ReadKafkaSink(const Setting& sink, const FileContext& context);

}  // namespace trident::yaml
