#include "trident/connectors/files/layout.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "trident/data/json_reader.h"
#include "trident/text/message.h"

namespace trident::files {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// UTF-16 of Latin letters is valid UTF-8 too, with a NUL for every other byte.
bool IsUtf16(std::string_view head) {
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) return true;
  if (head.size() < 4) return false;
  const auto nul = [&](size_t at) { return head[at] == '\0'; };
  return nul(0) != nul(1) && nul(0) == nul(2) && nul(1) == nul(3);
}

// The keys of the first rows, in order of appearance.
Schema KeysOf(std::string_view text, const Dialect& dialect) {
  Budget unlimited;
  Arena arena(unlimited);
  JsonReader json(unlimited);
  absl::flat_hash_set<std::string> seen;
  Schema schema;
  const Cells lines = FindCells(text, dialect);
  for (size_t line = 0; line < lines.rows; ++line) {
    try {
      json.Parse(lines.At(text.begin(), line));
      const ValueView row = json.Root(arena);
      for (size_t item = 0; row.type() == Type::kMap && item < row.items().size(); item += 2) {
        const std::string key(row.items()[item].text());
        if (seen.insert(key).second) schema.push_back({key, Type::kAny});
      }
    } catch (const Error&) {
      // It is a bad row, once rows are read.
    }
  }
  return schema;
}

}  // namespace

// Old Macs, and spreadsheets in their formats, end lines with CR alone, and still break a cell's lines with LF.
char NewlineOf(std::string_view head, Rest rest, const TextOptions& options) {
  const size_t first_lf = head.find('\n');
  const std::string_view before = head.substr(0, first_lf);
  const size_t first_cr = before.find('\r');
  if (rest == Rest::kAwaited || first_cr == std::string_view::npos) return '\n';
  if (first_lf == std::string_view::npos) return rest == Rest::kNone || first_cr + 1 < head.size() ? '\r' : '\n';
  const auto quoted = [&](size_t at) { return std::ranges::count(head.substr(0, at), '"') % 2 == 1; };
  if (!HasCells(options.format) || !options.quotes) return '\n';
  return first_cr + 1 < first_lf && !quoted(first_cr) && quoted(first_lf) ? '\r' : '\n';
}

std::string Layout::Place(uint64_t line) const { return Cat(name, ":", line); }

std::optional<Layout> FindLayout(std::string_view head, Rest rest, const std::string& name, const TextOptions& options,
                                 const Schema& schema) {
  Layout layout{.name = name, .format = options.format.value_or(FileFormat::kLines), .schema = schema};
  if (IsUtf16(head)) throw Error(Cat(layout.Place(1), ": ", kNotUtf8));
  const char newline = NewlineOf(head, rest, options);
  if (rest != Rest::kNone && head.find(newline) == std::string_view::npos) return std::nullopt;
  layout.dialect = {newline, newline};

  const size_t mark = head.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0;
  if (options.skip_lines > 0)
    layout.preamble = CutRows(head.substr(mark), layout.dialect, options.skip_lines, SIZE_MAX);
  if (layout.preamble.lines < options.skip_lines && rest != Rest::kNone) return std::nullopt;
  layout.preamble.bytes += mark;

  layout.dialect.skips_blanks = layout.format != FileFormat::kLines;
  if (HasCells(layout.format))
    return FindHeader(head, rest, options, layout) ? std::optional(std::move(layout)) : std::nullopt;
  if (layout.format == FileFormat::kLines) {
    if (schema.empty()) layout.schema = {{"line", Type::kString}};
    if (schema.size() > 1) {
      throw Error(Cat(name, ": lines have one field, not ", schema.size(), "; set `format` to csv, tsv or jsonl"));
    }
    layout.columns = {0};
  } else if (schema.empty()) {
    const std::string_view text = head.substr(layout.preamble.bytes);
    layout.schema = KeysOf(text.substr(0, CutRows(text, layout.dialect, SIZE_MAX, SIZE_MAX).bytes), layout.dialect);
  }
  return layout;
}

}  // namespace trident::files
