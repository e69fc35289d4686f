#include "trident/topology_file/connectors.h"

#include <array>

#include "trident/text/message.h"

namespace trident::yaml {
namespace {

SourceSpec ReadFixed(const Settings& fixed, const FileContext& /*context*/) {
  const Fields fields = fixed.Get("fields").Names();
  std::vector<std::vector<Row>> batches;
  for (const Setting& batch : fixed.Get("batches").Items()) {
    std::vector<Row>& rows = batches.emplace_back();
    for (const Setting& row : batch.Items()) {
      if (row.node().kind != Node::Kind::kList || row.node().items.size() != fields.size()) {
        row.node().Fail(
            Cat("`batches` is a list of batches, a batch a list of rows, and a row a list with a value for each of ",
                Listed(fields)));
      }
      Row& values = rows.emplace_back();
      for (const NodePtr& value : row.node().items) values.push_back(value->ToValue());
    }
  }
  return FixedSource(fields, std::move(batches));
}

SourceSpec ReadPush(const Settings& push, const FileContext& /*context*/) {
  const std::optional<Setting> fields = push.Find("fields");
  return PushSource(fields ? ReadFields(*fields, Type::kAny) : Schema{{"line", Type::kString}});
}

SourceSpec ReadTicks(const Settings& ticks, const FileContext& /*context*/) {
  return TicksSource(ticks.Get("every").Milliseconds());
}

SourceSpec ReadSequence(const Settings& sequence, const FileContext& /*context*/) {
  const std::optional<Setting> rate = sequence.Find("rate");
  const std::optional<Setting> count = sequence.Find("count");
  if (rate && !(rate->Number() > 0)) rate->Fail("more than 0");
  return SequenceSource(rate ? std::optional(rate->Number()) : std::nullopt,
                        count ? std::optional<int64_t>(count->Count()) : std::nullopt);
}

SourceSpec ReadState(const Settings& state, const FileContext& /*context*/) {
  return StateSource(state.Get("state").Text(), state.Names("fields"));
}

SinkSpec ReadLog(const Settings& /*log*/, const FileContext& /*context*/) { return LogSink(); }

const std::vector<Connector<SourceSpec>>& Sources() {
  static const auto* const kinds = new std::vector<Connector<SourceSpec>>{
      FileSourceConnector(),
      {"fixed",
       "Gives the rows that are written here",
       {{"fields", shape::Names(), "The names of a row's values", kRequired},
        {"batches", shape::ListOf(shape::ListOf(shape::ListOf(shape::Any()))), "Batches of rows of values", kRequired}},
       ReadFixed},
      {"push", "Takes the rows that callers push", {{"fields", FieldsShape(), "A row's fields [line]"}}, ReadPush},
      {"sequence",
       "Counts up",
       {{"rate", shape::Number(), "Rows a second"}, {"count", shape::Count(), "How many rows in all"}},
       ReadSequence},
      KafkaSourceConnector(),
      SqlSourceConnector(),
      {"state",
       "Reads a state's entries: the key's fields, then the value's",
       {{"state", shape::Text(), "The state", kRequired}, {"fields", shape::Names(), "Names for the fields"}},
       ReadState},
      {"ticks", "Gives a row at intervals", {{"every", shape::Duration(), "The interval", kRequired}}, ReadTicks},
  };
  return *kinds;
}

const std::vector<Connector<SinkSpec>>& Sinks() {
  static const auto* const kinds = new std::vector<Connector<SinkSpec>>{
      FileSinkConnector(),   {"log", "Logs each row", {}, ReadLog}, KafkaSinkConnector(), SqlSinkConnector(),
      StdoutSinkConnector(),
  };
  return *kinds;
}

template <typename Spec>
Spec ReadKind(const Setting& map, const FileContext& context, std::string_view what,
              const std::vector<Connector<Spec>>& kinds) {
  const std::optional<Setting> type = map.Peek("type");
  if (!type) map.node().Fail(Cat("a ", what, " needs `type`"));
  try {
    const Connector<Spec>& kind = Choose(*type, what, kinds);
    return kind.read(Settings(map.As(kind.key.shape)), context);
  } catch (const Error& error) {
    map.node().Fail(error.what());
  }
}

}  // namespace

SourceSpec ReadSource(const Setting& source, const FileContext& context) {
  return ReadKind(source, context, "source", Sources());
}

SinkSpec ReadSink(const Setting& sink, const FileContext& context) { return ReadKind(sink, context, "sink", Sinks()); }

Shape SourceShape() {
  return shape::Named("source", [] { return shape::Typed(KeysOf(Sources())); });
}

Keys SinkTypes() { return KeysOf(Sinks()); }

Shape FieldsShape() {
  return shape::Either({shape::Names(), shape::MapOf(shape::Choice({"string", "int", "double", "bool", "any"}))});
}

Schema ReadFields(const Setting& fields, Type untyped) {
  constexpr std::array kTypes = {Type::kString, Type::kInt, Type::kDouble, Type::kBool, Type::kAny};
  Schema schema;
  if (fields.node().kind != Node::Kind::kMap) {
    for (std::string& name : fields.Names()) schema.push_back({std::move(name), untyped});
    return schema;
  }
  for (const auto& [type, line] : fields.Entries()) {
    schema.push_back({type.name(), kTypes[type.OneOf("type")]});
  }
  return schema;
}

}  // namespace trident::yaml
