#include "trident/data/json_writer.h"

#include <rapidjson/writer.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>

#include "absl/strings/escaping.h"
#include "trident/data/json_stops.h"

namespace trident {
namespace {

// RapidJSON's output stream.
struct Stream {
  using Ch = char;

  void Put(char c) const { buffer.push_back(c); }
  void Flush() {}

  Buffer<char>& buffer;
};

void WriteText(std::string_view text, Buffer<char>& out) {
  if (IsPlainInJson(text)) {
    char* const room = out.Extend(text.size() + 2);
    *room = '"';
    *std::ranges::copy(text, room + 1).out = '"';
  } else {
    Stream stream{out};
    rapidjson::Writer<Stream>(stream).String(text.data(), text.size());
  }
}

void WriteNumber(ValueView value, Buffer<char>& out) {
  char* const room = out.Extend(kLongestNumber);
  const char* const end = value.type() == Type::kInt ? std::to_chars(room, out.end(), value.as_int()).ptr
                                                     : WriteJsonDouble(value.as_double(), room);
  out.resize(end - out.data());
}

// The shortest spelling that reads back the same, which RapidJSON does not always find.
char* WriteAnyDouble(double number, char* out) {
  const bool fixed = std::abs(number) >= 1e-6 && std::abs(number) < 1e21;
  char* end =
      std::to_chars(out, out + kLongestNumber, number, fixed ? std::chars_format::fixed : std::chars_format::scientific)
          .ptr;
  if (fixed && std::trunc(number) == number) end = std::copy_n(".0", 2, end);
  return end;
}

}  // namespace

void WriteJson(ValueView value, Buffer<char>& out) {
  if (value.type() == Type::kString) {
    WriteText(value.text(), out);
  } else if (value.type() == Type::kInt || (value.type() == Type::kDouble && std::isfinite(value.as_double()))) {
    WriteNumber(value, out);
  } else if (value.has_items()) {
    const bool map = value.type() == Type::kMap;
    out.push_back(map ? '{' : '[');
    for (size_t i = 0; i < value.items().size(); ++i) {
      if (i != 0) out.push_back(map && i % 2 == 1 ? ':' : ',');
      WriteJson(value.items()[i], out);
    }
    out.push_back(map ? '}' : ']');
  } else if (value.type() == Type::kBytes) {
    WriteText(absl::Base64Escape({value.text().data(), value.text().size()}), out);
  } else {
    out.append(std::string_view(value.type() != Type::kBool ? "null" : value.as_bool() ? "true" : "false"));
  }
}

char* WriteJsonDouble(double number, char* out) {
  // Most doubles were once short decimals. No two of up to 15 digits give the same double, so one that gives this is
  // it.
  constexpr int64_t kScale = 1'000'000;
  const double size = std::abs(number);
  const int64_t scaled =
      size < 1e9 ? static_cast<int64_t>(size * kScale + 0.5) : 0;  // NOLINT(bugprone-incorrect-roundings)
  if (static_cast<double>(scaled) / kScale != size) return WriteAnyDouble(number, out);
  *out = '-';
  out += std::signbit(number) ? 1 : 0;
  char* const point = std::to_chars(out, out + 10, scaled / kScale).ptr;
  char* end = std::to_chars(point, point + 7, kScale + scaled % kScale).ptr;
  *point = '.';
  while (end > point + 2 && end[-1] == '0') --end;
  return end;
}

bool IsPlainInJson(std::string_view text) {
  uint64_t stops = 0;
  const auto load = [text]<typename Word>(size_t at, Word word) -> uint64_t {
    std::memcpy(&word, text.data() + at, sizeof word);
    return word;
  };
  // Loads overlap, as the text may have no padding.
  if (const size_t size = text.size(); size >= 8) {
    for (size_t at = 0; at + 8 < size; at += 8) stops |= JsonStops(load(at, uint64_t{}));
    stops |= JsonStops(load(size - 8, uint64_t{}));
  } else if (size >= 4) {
    stops = JsonStops(load(0, uint32_t{}) << 32 | load(size - 4, uint32_t{}));
  } else {
    for (const char byte : text) stops |= JsonStops(static_cast<uint8_t>(byte)) & 0xFF;
  }
  return stops == 0;
}

void WriteJsonRows(const Chunk& rows, const std::vector<std::string>* names, size_t limit, Buffer<char>& out) {
  for (size_t row = 0; row < rows.rows && out.size() <= limit; ++row) {
    out.push_back(names == nullptr ? '[' : '{');
    for (size_t field = 0; field < rows.columns.size(); ++field) {
      if (field != 0) out.push_back(',');
      if (names != nullptr) {
        WriteText((*names)[field], out);
        out.push_back(':');
      }
      WriteJson(rows[field][row], out);
    }
    out.push_back(names == nullptr ? ']' : '}');
    out.push_back(',');
  }
}

std::string ToJson(ValueView value) {
  Budget unlimited;
  Buffer<char> out(unlimited);
  WriteJson(value, out);
  return {out.begin(), out.end()};
}

}  // namespace trident
