#include "client/command/formats.h"

#include <algorithm>
#include <clocale>
#include <cwchar>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"

namespace drpc::command {
namespace {

using trident::Type;
using trident::ValueView;

// One wider cell overflows its column, rather than have every row padded to match it.
constexpr size_t kWidestColumn = 80;

struct Shown {
  std::string text;
  size_t width = 0;
};

bool ChangesDirection(wchar_t c) { return (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069); }

Shown Show(std::string_view text) {
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t before = uselocale(utf8);
  Shown shown;
  while (!text.empty()) {
    wchar_t c = 0;
    std::mbstate_t state{};
    const size_t read = std::mbrtowc(&c, text.data(), text.size(), &state);
    const bool valid = read > 0 && read <= text.size();
    const size_t size = valid ? read : 1;
    if (const int width = valid && !ChangesDirection(c) ? wcwidth(c) : -1; width >= 0) {
      shown.text += text.substr(0, size);
      shown.width += width;
    } else {
      const std::string escape =
          size == 1 ? absl::CHexEscape(std::string(1, text[0])) : absl::StrFormat("\\u{%x}", static_cast<uint32_t>(c));
      shown.text += escape;
      shown.width += escape.size();
    }
    text.remove_prefix(size);
  }
  uselocale(before);
  return shown;
}

std::string TextOf(ValueView value) {
  if (value.type() == Type::kString) return std::string(value.text());
  if (value.type() == Type::kBytes) return absl::Base64Escape({value.text().data(), value.text().size()});
  return trident::ToJson(value);
}

std::string CsvCell(ValueView value) {
  if (value.is_null()) return "";
  std::string text = TextOf(value);
  const size_t first = text.find_first_not_of(" \n");
  if (value.has_text() && first != std::string::npos &&
      std::string_view("=+-@\t\r").find(text[first]) != std::string::npos) {
    text.insert(0, 1, '\'');
  }
  // Quotes tell empty text from null. Some spreadsheets split at semicolons and tabs, which would start a new cell.
  if (!text.empty() && text.find_first_of("\",;\t\r\n") == std::string::npos) return text;
  return '"' + absl::StrReplaceAll(text, {{"\"", "\"\""}}) + '"';
}

// Line 0 is the header.
ValueView CellAt(const trident::Table& table, size_t line, size_t field) {
  return line == 0 ? ValueView(table.schema()[field].name) : table.at(line - 1, field);
}

}  // namespace

std::string ForTerminal(std::string_view text) { return Show(text).text; }

std::string FormatTable(const trident::Table& table) {
  const size_t fields = table.schema().size();
  std::vector<size_t> widths(fields);
  std::vector<bool> numeric(fields, table.size() > 0);
  for (size_t line = 0; line <= table.size(); ++line) {
    for (size_t field = 0; field < fields; ++field) {
      const ValueView value = CellAt(table, line, field);
      widths[field] = std::max(widths[field], std::min(Show(TextOf(value)).width, kWidestColumn));
      if (line > 0 && !value.is_number() && !value.is_null()) numeric[field] = false;
    }
  }
  std::string out;
  for (size_t line = 0; line <= table.size(); ++line) {
    if (line > 0) out += '\n';
    for (size_t field = 0; field < fields; ++field) {
      const Shown cell = Show(TextOf(CellAt(table, line, field)));
      const size_t padding = widths[field] - std::min(cell.width, widths[field]);
      out.append(numeric[field] ? padding : 0, ' ').append(cell.text);
      if (field + 1 < fields) out.append(2 + (numeric[field] ? 0 : padding), ' ');
    }
  }
  return out;
}

std::string FormatCsv(const trident::Table& table) {
  std::string out;
  for (size_t line = 0; line <= table.size(); ++line) {
    if (line > 0) out += '\n';
    for (size_t field = 0; field < table.schema().size(); ++field) {
      if (field > 0) out += ',';
      out += CsvCell(CellAt(table, line, field));
    }
  }
  return out;
}

std::string FormatJson(const trident::Table& table) {
  std::string out = "[";
  std::vector<ValueView> entries;
  for (size_t row = 0; row < table.size(); ++row) {
    entries.clear();
    for (size_t field = 0; field < table.schema().size(); ++field) {
      entries.insert(entries.end(), {ValueView(table.schema()[field].name), table.at(row, field)});
    }
    out.append(row > 0 ? "," : "").append(trident::ToJson(ValueView::Map(entries)));
  }
  out += ']';
  return out;
}

}  // namespace drpc::command
