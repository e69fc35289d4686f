#include "trident/connectors/files/table_writer.h"

#include <algorithm>
#include <cwchar>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "trident/connectors/files/encoder.h"
#include "trident/text/utf8_locale.h"

namespace trident::files {
namespace {

// One wider cell overflows its column, rather than have every row padded to match it.
constexpr size_t kWidestColumn = 80;

struct Shown {
  std::string text;
  size_t width = 0;
};

bool ChangesDirection(wchar_t c) { return (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069); }

Shown Show(std::string_view text) {
  if (std::ranges::all_of(text, absl::ascii_isprint)) return {std::string(text), text.size()};
  const Utf8Locale utf8;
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
  return shown;
}

}  // namespace

std::string ForTerminal(std::string_view text) { return Show(text).text; }

TableWriter::TableWriter(const Schema& schema) {
  for (const trident::Field& field : schema) {
    Shown name = Show(field.name);
    fields_.push_back({std::move(name.text), name.width, std::min(name.width, kWidestColumn)});
  }
}

void TableWriter::Add(const Chunk& rows) {
  any_rows_ |= rows.rows > 0;
  for (size_t row = 0; row < rows.rows; ++row) {
    for (size_t field = 0; field < fields_.size(); ++field) {
      const ValueView value = rows[field][row];
      const Shown cell = Show(TextOf(value));
      fields_[field].width = std::max(fields_[field].width, std::min(cell.width, kWidestColumn));
      fields_[field].numeric &= value.is_number() || value.is_null();
      text_ += cell.text;
      cells_.push_back({cell.text.size(), cell.width});
    }
  }
}

std::string TableWriter::Header() const {
  std::string out;
  for (size_t field = 0; field < fields_.size(); ++field) {
    Pad(field, fields_[field].name, fields_[field].name_width, out);
  }
  return out;
}

std::string TableWriter::TakeRows() {
  std::string out;
  std::string_view text = text_;
  for (size_t cell = 0; cell < cells_.size(); text.remove_prefix(cells_[cell++].bytes)) {
    Pad(cell % fields_.size(), text.substr(0, cells_[cell].bytes), cells_[cell].width, out);
  }
  text_ = {};
  cells_ = {};
  return out;
}

void TableWriter::Pad(size_t field, std::string_view text, size_t width, std::string& out) const {
  const size_t padding = fields_[field].width - std::min(width, fields_[field].width);
  const size_t left = any_rows_ && fields_[field].numeric ? padding : 0;
  out.append(left, ' ').append(text);
  if (field + 1 < fields_.size()) {
    out.append(2 + padding - left, ' ');
  } else {
    out += '\n';
  }
}

}  // namespace trident::files
