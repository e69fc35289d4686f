#include "trident/topology_file/connectors.h"

#include <algorithm>
#include <filesystem>

#include "trident/text/message.h"
#include "trident/topology_file/file_connector.h"
#include "trident/topology_file/kafka_connector.h"
#include "trident/topology_file/sql_connector.h"

namespace trident::yaml {
namespace {

namespace fs = std::filesystem;

SourceSpec ReadFixed(const Setting& source, const FileContext& /*context*/) {
  const Settings fixed(source);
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

SourceSpec ReadPush(const Setting& source, const FileContext& /*context*/) {
  const std::optional<Setting> fields = Settings(source).Find("fields");
  return PushSource(fields ? ReadFields(*fields, Type::kAny) : Schema{{"line", Type::kString}});
}

SourceSpec ReadTicks(const Setting& source, const FileContext& /*context*/) {
  return TicksSource(Settings(source).Get("every").Milliseconds());
}

SourceSpec ReadSequence(const Setting& source, const FileContext& /*context*/) {
  const Settings sequence(source);
  const std::optional<Setting> rate = sequence.Find("rate");
  const std::optional<Setting> count = sequence.Find("count");
  if (rate && !(rate->Number() > 0)) rate->Fail("more than 0");
  return SequenceSource(rate ? std::optional(rate->Number()) : std::nullopt,
                        count ? std::optional<int64_t>(count->Count()) : std::nullopt);
}

SourceSpec ReadState(const Setting& source, const FileContext& /*context*/) {
  const Settings state(source);
  return StateSource(state.Get("state").Text(), state.Names("fields"));
}

SinkSpec ReadLog(const Setting& sink, const FileContext& /*context*/) {
  const Settings none(sink);
  return LogSink();
}

template <typename Spec>
struct Kind {
  using Read = Spec (*)(const Setting&, const FileContext&);

  Kind(const char* name, const char* help, const Keys& keys, Read reader)
      : key(shape::OfType(name, help, keys)), read(reader) {}

  Key key;
  Read read;
};

const std::vector<Kind<SourceSpec>>& Sources() {
  static const auto* const kinds = new std::vector<Kind<SourceSpec>>{
      {"file", "Reads files, or standard input", FileSourceKeys(), ReadFileSource},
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
      {"kafka", "Reads a Kafka topic", KafkaSourceKeys(), ReadKafkaSource},
      {"sql", "Reads the rows of a query", SqlSourceKeys(), ReadSqlSource},
      {"state",
       "Reads a state's entries: the key's fields, then the value's",
       {{"state", shape::Text(), "The state", kRequired}, {"fields", shape::Names(), "Names for the fields"}},
       ReadState},
      {"ticks", "Gives a row at intervals", {{"every", shape::Duration(), "The interval", kRequired}}, ReadTicks},
  };
  return *kinds;
}

const std::vector<Kind<SinkSpec>>& Sinks() {
  static const auto* const kinds = new std::vector<Kind<SinkSpec>>{
      {"file", "Writes a file", FileSinkKeys(), ReadFileSink},
      {"log", "Logs each row", {}, ReadLog},
      {"kafka", "Writes to a Kafka topic", KafkaSinkKeys(), ReadKafkaSink},
      {"sql", "Writes to a table that exists", SqlSinkKeys(), ReadSqlSink},
      {"stdout", "Writes to standard output", StdoutSinkKeys(), ReadStdoutSink},
  };
  return *kinds;
}

template <typename Spec>
Spec ReadKind(const Setting& map, const FileContext& context, std::string_view what,
              const std::vector<Kind<Spec>>& kinds) {
  for (const auto& [value, line] : map.Entries()) {
    if (value.name() != "type") continue;
    try {
      const Kind<Spec>& kind = Choose(value, what, kinds);
      return kind.read(map.As(kind.key.shape), context);
    } catch (const Error& error) {
      map.node().Fail(error.what());
    }
  }
  map.node().Fail(Cat("a ", what, " needs `type`"));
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

std::string FileContext::OutputPath(const Setting& setting, const std::string& text) const {
  if (text.empty() || text.find('\0') != std::string::npos) setting.Fail("a path");
  if (setting.node().folder != nullptr) return fs::path(*setting.node().folder) / text;
  const fs::path folder = options_.folder.empty() ? fs::path(options_.path).parent_path() : fs::path(options_.folder);
  return (setting.node().from_outside ? fs::path(options_.working_folder) : folder) / text;
}

std::string FileContext::InputPath(const Setting& setting, const std::string& text) const {
  const std::string inside = UploadedPath(text);
  const auto covers = [&](const std::string& listed) { return (inside + '/').starts_with(UploadedPath(listed) + '/'); };
  const bool uploaded = !options_.uploaded_folder.empty() && std::ranges::any_of(files_, covers);
  return uploaded ? (fs::path(options_.uploaded_folder) / inside).string() : OutputPath(setting, text);
}

}  // namespace trident::yaml
