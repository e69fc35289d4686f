// The settings of the `file` source and of the `file` and `stdout` sinks.
#pragma once

#include "trident/topology_file/connectors.h"

namespace trident::yaml {

Keys FileSourceKeys();
Keys FileSinkKeys();
Keys StdoutSinkKeys();

SourceSpec ReadFileSource(const Setting& source, const FileContext& context);
SinkSpec ReadFileSink(const Setting& sink, const FileContext& context);
SinkSpec ReadStdoutSink(const Setting& sink, const FileContext& context);

}  // namespace trident::yaml
