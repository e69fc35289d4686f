#include "trident/connectors/files/encoder.h"

#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

#include "absl/strings/escaping.h"
#include "trident/connectors/files/cells.h"
#include "trident/connectors/files/layout.h"
#include "trident/data/json_writer.h"
#include "trident/text.h"

namespace trident::files {
namespace {

// Some spreadsheets split at semicolons and tabs, which would start a new cell.
constexpr std::string_view kQuoted = "\",;\t\r\n";

// Whether a padded text certainly needs neither quotes nor a guard.
bool IsPlainInCsv(std::string_view text) {
  using Bytes16 = uint8_t __attribute__((vector_size(16)));
  constexpr Bytes16 kPlaces = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const auto troubles_at = [&](size_t at) {
    Bytes16 bytes;
    std::memcpy(&bytes, text.data() + at, sizeof bytes);
    const auto left = static_cast<uint8_t>(std::clamp<ptrdiff_t>(std::ssize(text) - at, 0, 16));
    return (kPlaces < left) & ((bytes < ' ') | (bytes == '"') | (bytes == ',') | (bytes == ';'));
  };
  if (text.empty()) return false;
  auto troubles = troubles_at(0) | troubles_at(16);
  for (size_t at = 32; at < text.size(); at += 16) troubles |= troubles_at(at);
  const auto halves = std::bit_cast<std::array<uint64_t, 2>>(troubles);
  const char first = text[0];
  const bool formula = first == '=' || first == '+' || first == '-' || first == '@' || first == '\'' || first == ' ';
  return (halves[0] | halves[1]) == 0 && !formula;
}

// Appends to a string, which it keeps longer than its content until it is done.
class Appender {
 public:
  explicit Appender(std::string& out) : out_(out), next_(out.data() + out.size()), end_(next_) {}
  ~Appender() { out_.resize(next_ - out_.data()); }

  void Add(char c) { *Room(1) = c, ++next_; }
  void Add(std::string_view text) { next_ = std::copy(text.begin(), text.end(), Room(text.size())); }
  void AddPadded(std::string_view text) {
    if (text.empty()) return;
    CopyPadded(text, Room(text.size() + kTextPadding));
    next_ += text.size();
  }

  // As JSON has them. False for any other value, and for what JSON cannot spell.
  bool AddNumber(ValueView value) {
    char* const room = Room(kLongestNumber);
    if (value.type() == Type::kInt) {
      next_ = std::to_chars(room, room + kLongestNumber, value.as_int()).ptr;
    } else if (value.type() == Type::kDouble && std::isfinite(value.as_double())) {
      next_ = WriteJsonDouble(value.as_double(), room);
    }
    return next_ != room;
  }

  void AddJson(ValueView value) {
    json_.clear();
    WriteJson(value, json_);
    Add({json_.data(), json_.size()});
  }

 private:
  char* Room(size_t bytes) {
    if (static_cast<size_t>(end_ - next_) < bytes) [[unlikely]] {
      const size_t size = next_ - out_.data();
      out_.resize(size + std::max<size_t>(bytes, 1 << 13));
      next_ = out_.data() + size;
      end_ = out_.data() + out_.size();
    }
    return next_;
  }

  std::string& out_;
  char* next_;
  char* end_;
  Budget unlimited_;
  Buffer<char> json_{unlimited_};
};

void AddCsvText(std::string_view text, Appender& out) {
  const bool guard = NeedsGuard(text);
  // Quotes also tell empty text from null, and keep a leading space.
  const bool quote =
      text.empty() || std::ranges::find_first_of(text, kQuoted) != text.end() || (!guard && text[0] == ' ');
  if (quote) out.Add('"');
  if (guard) out.Add('\'');
  for (size_t at = 0; (at = text.find('"')) != std::string_view::npos; text.remove_prefix(at + 1)) {
    out.Add(text.substr(0, at + 1));
    out.Add('"');
  }
  out.Add(text);
  if (quote) out.Add('"');
}

void AddOther(ValueView value, FileFormat format, Appender& out) {
  if (format == FileFormat::kJsonl) {
    out.AddJson(value);
  } else if (value.type() == Type::kDouble) {
    out.Add(std::isnan(value.as_double()) ? "NaN" : value.as_double() > 0 ? "Infinity" : "-Infinity");
  } else if (!value.is_null() && format == FileFormat::kLines) {
    out.Add(TextOf(value));
  } else if (!value.is_null()) {
    AddCsvText(TextOf(value), out);
  }
}

void AddValue(ValueView value, FileFormat format, Appender& out) {
  if (value.type() != Type::kString) {
    if (!out.AddNumber(value)) AddOther(value, format, out);
    return;
  }
  const std::string_view text = value.text();
  if (format == FileFormat::kLines) {
    out.AddPadded(text);
  } else if (format != FileFormat::kJsonl) {
    IsPlainInCsv(text) ? out.AddPadded(text) : AddCsvText(text, out);
  } else if (IsPlainInJson(text)) {
    out.Add('"');
    out.AddPadded(text);
    out.Add('"');
  } else {
    out.AddJson(value);
  }
}

bool IsAllNull(const Chunk& rows, size_t row) {
  return std::ranges::all_of(rows.columns, [row](const Column& column) { return column[row].is_null(); });
}

}  // namespace

std::string TextOf(ValueView value) {
  if (value.type() == Type::kBytes) return absl::Base64Escape({value.text().data(), value.text().size()});
  return ToText(value);
}

Encoder::Encoder(FileFormat format, const Schema& schema) : format_(format), after_("\n") {
  const char* const delimiter = format == FileFormat::kTsv ? "\t" : ",";
  Appender header(header_);
  for (const Field& field : schema) {
    std::string& before = before_.emplace_back(before_.empty() ? "" : delimiter);
    if (HasCells(format)) {
      header.Add(before);
      AddCsvText(field.name, header);
    } else if (format == FileFormat::kJsonl) {
      before += (before.empty() ? "{" : "") + ToJson(field.name) + ':';
    }
    before.reserve(before.size() + kTextPadding);
  }
  if (HasCells(format)) header.Add('\n');
  if (format == FileFormat::kJsonl) after_ = schema.empty() ? "{}\n" : "}\n";
  after_.reserve(kTextPadding);
}

void Encoder::Append(const Chunk& rows, std::string& out) const {
  Appender appender(out);
  for (size_t row = 0; row < rows.rows; ++row) {
    // After a sort or a join, the texts lie all over the memory.
    for (const Column& column : rows.columns) {
      if (column.is_numbers()) continue;
      const uint64_t address = column.views()[std::min(row + 16, rows.rows - 1)].as_int();
      __builtin_prefetch(std::bit_cast<const void*>(address));
      __builtin_prefetch(std::bit_cast<const void*>(address + 31));
    }
    // A row of nothing but delimiters would be read as blank.
    if (HasCells(format_) && IsAllNull(rows, row)) appender.Add("\"\"");
    for (size_t field = 0; field < before_.size(); ++field) {
      appender.AddPadded(before_[field]);
      AddValue(rows[field][row], format_, appender);
    }
    appender.AddPadded(after_);
  }
}

}  // namespace trident::files
