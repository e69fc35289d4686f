// The sources and sinks that a topology file can name. A new one is a function that gives its Connector, declared
// here and listed in connectors.cc. Everything here throws FileError.
#pragma once

#include "trident/sink.h"
#include "trident/source.h"
#include "trident/topology_file/file_context.h"

namespace trident::yaml {

// A `type` of source or sink, with its other keys.
template <typename Spec>
struct Connector {
  using Read = Spec (*)(const Settings&, const FileContext&);

  Connector(const char* type, const char* help, const Keys& keys, Read reader)
      : key(shape::OfType(type, help, keys)), read(reader) {}

  Key key;
  Read read;
};

Connector<SourceSpec> FileSourceConnector();
Connector<SourceSpec> KafkaSourceConnector();
Connector<SourceSpec> SqlSourceConnector();
Connector<SinkSpec> FileSinkConnector();
Connector<SinkSpec> KafkaSinkConnector();
Connector<SinkSpec> SqlSinkConnector();
Connector<SinkSpec> StdoutSinkConnector();

// `fields`: a list of names, which get the type `untyped`, or a map from names to string, int, double, bool or any.
Schema ReadFields(const Setting& fields, Type untyped);
Shape FieldsShape();

// Each takes the whole map, whose keys include `type`.
SourceSpec ReadSource(const Setting& source, const FileContext& context);
SinkSpec ReadSink(const Setting& sink, const FileContext& context);
Shape SourceShape();
// Each type of sink, as shape::Typed takes them.
Keys SinkTypes();

}  // namespace trident::yaml
