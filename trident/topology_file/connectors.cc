#include "trident/topology_file/connectors.h"

#include <algorithm>
#include <filesystem>

#include "trident/text/message.h"
#include "trident/topology_file/file_connector.h"
#include "trident/topology_file/sql_connector.h"

namespace trident::yaml {
namespace {

namespace fs = std::filesystem;

SourceSpec ReadFixed(const Setting& source, const FileContext& /*context*/) {
  const Settings fixed(source, {"type", "fields", "batches"});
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
  const std::optional<Setting> fields = Settings(source, {"type", "fields"}).Find("fields");
  return PushSource(fields ? ReadFields(*fields, Type::kAny) : Schema{{"line", Type::kString}});
}

SourceSpec ReadTicks(const Setting& source, const FileContext& /*context*/) {
  return TicksSource(Settings(source, {"type", "every"}).Get("every").Milliseconds());
}

SourceSpec ReadSequence(const Setting& source, const FileContext& /*context*/) {
  const Settings sequence(source, {"type", "rate", "count"});
  const std::optional<Setting> rate = sequence.Find("rate");
  const std::optional<Setting> count = sequence.Find("count");
  if (rate && !(rate->Number() > 0)) rate->Fail("more than 0");
  return SequenceSource(rate ? std::optional(rate->Number()) : std::nullopt,
                        count ? std::optional<int64_t>(count->Count()) : std::nullopt);
}

SourceSpec ReadState(const Setting& source, const FileContext& /*context*/) {
  const Settings state(source, {"type", "state", "fields"});
  return StateSource(state.Get("state").Text(), state.Names("fields"));
}

SinkSpec ReadLog(const Setting& sink, const FileContext& /*context*/) {
  const Settings none(sink, {"type"});
  return LogSink();
}

template <typename Spec>
struct Kind {
  std::string name;
  Spec (*read)(const Setting&, const FileContext&);
};

template <typename Spec>
Spec ReadKind(const Setting& map, const FileContext& context, std::string_view what,
              const std::vector<Kind<Spec>>& kinds) {
  for (const auto& [value, line] : map.Entries()) {
    if (value.name() != "type") continue;
    try {
      return Choose(value, what, kinds).read(map, context);
    } catch (const Error& error) {
      map.node().Fail(error.what());
    }
  }
  map.node().Fail(Cat("a ", what, " needs `type`"));
}

}  // namespace

SourceSpec ReadSource(const Setting& source, const FileContext& context) {
  return ReadKind<SourceSpec>(source, context, "source",
                              {
                                  {"file", ReadFileSource},
                                  {"fixed", ReadFixed},
                                  {"push", ReadPush},
                                  {"sequence", ReadSequence},
                                  {"sql", ReadSqlSource},
                                  {"state", ReadState},
                                  {"ticks", ReadTicks},
                              });
}

SinkSpec ReadSink(const Setting& sink, const FileContext& context) {
  return ReadKind<SinkSpec>(sink, context, "sink",
                            {
                                {"file", ReadFileSink},
                                {"log", ReadLog},
                                {"sql", ReadSqlSink},
                                {"stdout", ReadStdoutSink},
                            });
}

Schema ReadFields(const Setting& fields, Type untyped) {
  constexpr std::array kTypes = {Type::kString, Type::kInt, Type::kDouble, Type::kBool, Type::kAny};
  Schema schema;
  if (fields.node().kind != Node::Kind::kMap) {
    for (std::string& name : fields.Names()) schema.push_back({std::move(name), untyped});
    return schema;
  }
  for (const auto& [type, line] : fields.Entries()) {
    schema.push_back({type.name(), kTypes[type.OneOf("type", {"string", "int", "double", "bool", "any"})]});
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
