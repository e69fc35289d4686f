#include "trident/connectors/files/text_rows.h"

#include "trident/connectors/files/codecs.h"
#include "trident/connectors/files/reader.h"
#include "trident/text/message.h"

namespace trident::files {
namespace {

// Places in a piece are 32 bits wide.
constexpr size_t kLongestLimit = size_t{1} << 30;

Table ToTable(std::string_view text, const Schema& schema, TextOptions options, std::string_view name) {
  if (!options.format) options.format = FormatFor(schema);
  CheckText(options, schema);
  Blocks blocks;
  Reader reader(Decoded(StreamOfText(text), Compression::kNone, options.encoding, false),
                {.name = std::string(name), .text = options, .schema = schema, .arrays = true}, blocks);
  const Schema& fields = reader.layout()->schema;
  std::vector<Type> types;
  for (const Field& field : fields) types.push_back(field.type);
  Budget unlimited;
  Columns columns(types, unlimited);
  TableBuilder table(fields);
  std::vector<ValueView> values(fields.size());
  for (bool ended = false; !ended;) {
    Haul haul{.bytes_left = 1};
    ended = reader.Take(haul);
    if (haul.pieces.empty()) continue;
    std::vector<BadRow> bad;
    columns.Clear();
    const Chunk chunk = Parse(haul.pieces[0], std::vector<bool>(fields.size(), true), columns, bad);
    if (!bad.empty()) throw Error(Cat(bad[0].place, ": ", bad[0].cause));
    for (size_t row = 0; row < chunk.rows; ++row) {
      for (size_t field = 0; field < values.size(); ++field) values[field] = chunk[field][row];
      table.Add(values);
    }
  }
  return std::move(table).Finish();
}

}  // namespace

void CheckText(const TextOptions& text, const Schema& fields) {
  if (text.format == FileFormat::kTable) throw Error("the format `table` is for output only");
  if (text.max_line_bytes == 0 || text.max_line_bytes > kLongestLimit) {
    throw Error(Cat("`max_line_bytes` must be from 1 to ", kLongestLimit));
  }
  if (const char c = text.delimiter.value_or(','); c == '"' || (c < ' ' && (c <= 0 || c == '\n' || c == '\r'))) {
    throw Error("`delimiter` must be an ASCII character other than a quote or a line end");
  }
  if (text.format == FileFormat::kLines && fields.size() > 1) {
    throw Error(Cat("lines have one field, not ", fields.size(), "; set `format` to csv, tsv or jsonl"));
  }
  Decoded(StreamOfText(""), Compression::kNone, text.encoding, false);
}

}  // namespace trident::files

namespace trident {

absl::StatusOr<Table> ParseRows(std::string_view text, const Schema& schema, TextOptions options,
                                std::string_view name) try {
  return files::ToTable(text, schema, std::move(options), name);
} catch (const Error& error) {
  return absl::Status(error.code(), error.what());
}

}  // namespace trident
