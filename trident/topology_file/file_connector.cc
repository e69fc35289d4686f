// The `file` source, and the `file` and `stdout` sinks.
#include <algorithm>
#include <map>
#include <set>

#include "trident/connectors/files/names.h"
#include "trident/files.h"
#include "trident/topology_file/connectors.h"

namespace trident::yaml {
namespace {

Key FormatKey() { return {"format", shape::Choice(files::FormatNames()), "How rows are spelt [by the extension]"}; }

std::optional<FileFormat> ReadFormat(const Settings& settings) {
  const std::optional<Setting> name = settings.Find("format");
  if (!name) return std::nullopt;
  const absl::StatusOr<FileFormat> format = FormatNamed(name->Text());
  if (!format.ok()) name->node().Fail(std::string(format.status().message()));
  return *format;
}

char ReadDelimiter(const Setting& delimiter) {
  const std::string& text = delimiter.Text();
  if (text == "tab" || text == "\\t") return '\t';
  if (text.size() != 1) delimiter.Fail("one ASCII character, or `tab`");
  return text[0];
}

TextOptions ReadText(const Settings& file) {
  TextOptions text{.format = ReadFormat(file), .decimal_comma = file.Flag("decimal_comma")};
  if (const auto encoding = file.Find("encoding")) text.encoding = encoding->Text();
  if (const auto lines = file.Find("skip_lines")) text.skip_lines = lines->Count();
  if (const auto bytes = file.Find("max_line_bytes")) text.max_line_bytes = bytes->Count();
  if (const auto delimiter = file.Find("delimiter")) text.delimiter = ReadDelimiter(*delimiter);
  if (const auto header = file.Find("header")) text.header = header->Flag();
  if (const auto quotes = file.Find("quotes")) text.quotes = quotes->Flag();
  if (const auto trim = file.Find("trim")) text.trim = trim->Flag();
  return text;
}

// The fields that steps name, by their loose spelling.
using NamesInUse = std::map<std::string, std::set<std::string>>;

void AddNames(const Node& node, bool names_fields, NamesInUse& names) {
  static const std::set<std::string> kNamingKeys = {"by",     "distinct", "group_by",   "in",      "key", "keys",
                                                    "max_by", "min_by",   "other_keys", "project", "time"};
  if (node.kind == Node::Kind::kScalar && names_fields) names[files::Loosely(node.text)].insert(node.text);
  const bool map = node.kind == Node::Kind::kMap;
  for (size_t i = map ? 1 : 0; i < node.items.size(); i += map ? 2 : 1) {
    AddNames(*node.items[i], map ? kNamingKeys.contains(node.items[i - 1]->text) : names_fields, names);
  }
}

// Spells each column of a header as the steps do, wherever that leaves no doubt.
Schema SpelledAsUsed(Schema header, const NamesInUse& names) {
  std::map<std::string, size_t> columns;
  for (const Field& field : header) ++columns[files::Loosely(field.name)];
  for (Field& field : header) {
    const auto used = names.find(files::Loosely(field.name));
    if (used != names.end() && used->second.size() == 1 && columns[used->first] == 1)
      field.name = *used->second.begin();
  }
  return header;
}

Keys FileSourceKeys() {
  return {
      {"path", shape::Text(), "A file, a glob, or - for standard input", kRequired},
      FormatKey(),
      {"fields", FieldsShape(), "Picks and types the fields [those of the first file]"},
      {"follow", shape::Flag(), "Waits for more lines and more files"},
      {"encoding", shape::Text(), "A name that iconv knows [UTF-8]"},
      {"skip_lines", shape::Count(), "How many lines to pass over at the start of each file"},
      {"max_line_bytes", shape::Count(), "The longest row [64 MiB]"},
      {"delimiter", shape::Text(), "One character, or `tab` [as the header shows]"},
      {"header", shape::Flag(), "Whether the first line names the columns [true]"},
      {"quotes", shape::Flag(), "If false, a quote is a character like any other"},
      {"trim", shape::Flag(), "Drops the spaces around unquoted cells"},
      {"decimal_comma", shape::Flag(), "Reads 1,5 as a number"},
  };
}

Keys FileSinkKeys() { return {{"path", shape::Text(), "With .gz or .zst it is compressed", kRequired}, FormatKey()}; }

SourceSpec ReadFileSource(const Settings& file, const FileContext& context) {
  const Setting path = file.Get("path");
  FileSourceOptions options{.path = path.Text() == "-" ? "-" : context.InputPath(path, path.Text()),
                            .follow = file.Flag("follow"),
                            .text = ReadText(file)};
  const std::optional<FileFormat> format = options.text.format ? options.text.format : FormatOfPath(options.path);
  if (const auto fields = file.Find("fields")) {
    // Where only the files will tell their format, JSON must keep its types.
    const bool any = format ? format == FileFormat::kJsonl : options.path.find('*') != std::string::npos;
    options.fields = ReadFields(*fields, any ? Type::kAny : Type::kString);
  }
  const bool named_by_header = options.fields.empty() && (format == FileFormat::kCsv || format == FileFormat::kTsv);
  SourceSpec spec = FileSource(std::move(options));
  if (!named_by_header) return spec;
  NamesInUse names;
  AddNames(context.root(), false, names);
  spec.schema = [header = std::move(spec.schema), names = std::move(names)] { return SpelledAsUsed(header(), names); };
  return spec;
}

SinkSpec ReadFileSink(const Settings& file, const FileContext& context) {
  const Setting path = file.Get("path");
  return FileSink({path.Text() == "-" ? "-" : context.OutputPath(path, path.Text()), ReadFormat(file),
                   context.options().standard_output});
}

SinkSpec ReadStdoutSink(const Settings& sink, const FileContext& context) {
  return FileSink({"-", ReadFormat(sink), context.options().standard_output});
}

}  // namespace

Connector<SourceSpec> FileSourceConnector() {
  return {"file", "Reads files, or standard input", FileSourceKeys(), ReadFileSource};
}

Connector<SinkSpec> FileSinkConnector() { return {"file", "Writes a file", FileSinkKeys(), ReadFileSink}; }

Connector<SinkSpec> StdoutSinkConnector() {
  return {"stdout", "Writes to standard output", {FormatKey()}, ReadStdoutSink};
}

}  // namespace trident::yaml
