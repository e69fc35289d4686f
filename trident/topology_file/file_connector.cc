#include "trident/topology_file/file_connector.h"

#include "trident/files.h"

namespace trident::yaml {
namespace {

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

}  // namespace

SourceSpec ReadFileSource(const Setting& source, const FileContext& context) {
  const Settings file(source, {"type", "path", "format", "fields", "follow", "encoding", "skip_lines", "max_line_bytes",
                               "delimiter", "header", "quotes", "trim", "decimal_comma"});
  const Setting path = file.Get("path");
  FileSourceOptions options{.path = path.Text() == "-" ? "-" : context.InputPath(path, path.Text()),
                            .follow = file.Flag("follow"),
                            .text = ReadText(file)};
  if (const auto fields = file.Find("fields")) {
    const std::optional<FileFormat> format = options.text.format ? options.text.format : FormatOfPath(options.path);
    // Where only the files will tell their format, JSON must keep its types.
    const bool any = format ? format == FileFormat::kJsonl : options.path.find('*') != std::string::npos;
    options.fields = ReadFields(*fields, any ? Type::kAny : Type::kString);
  }
  return FileSource(std::move(options));
}

SinkSpec ReadFileSink(const Setting& sink, const FileContext& context) {
  const Settings file(sink, {"type", "path", "format"});
  const Setting path = file.Get("path");
  return FileSink({path.Text() == "-" ? "-" : context.OutputPath(path, path.Text()), ReadFormat(file),
                   context.options().standard_output});
}

SinkSpec ReadStdoutSink(const Setting& sink, const FileContext& context) {
  return FileSink({"-", ReadFormat(Settings(sink, {"type", "format"})), context.options().standard_output});
}

}  // namespace trident::yaml
