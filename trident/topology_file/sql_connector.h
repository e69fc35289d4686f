// The settings of the `sql` source and sink.
#pragma once

#include "trident/topology_file/connectors.h"

namespace trident::yaml {

Keys SqlSourceKeys();
Keys SqlSinkKeys();

SourceSpec ReadSqlSource(const Setting& source, const FileContext& context);
SinkSpec ReadSqlSink(const Setting& sink, const FileContext& context);

}  // namespace trident::yaml
