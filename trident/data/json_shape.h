// A short cut through JSON. Rows that a program wrote differ only in their values, so once simdjson has accepted
// one, the others can be read by comparing the text between the values, several times as fast.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trident/data/column_loops.h"
#include "trident/data/digits.h"
#include "trident/data/json_reader.h"
#include "trident/data/json_stops.h"

namespace trident {

class JsonShape {
 public:
  JsonShape() = default;
  JsonShape(const JsonShape&) = delete;
  JsonShape& operator=(const JsonShape&) = delete;

  // Reads a row of valid UTF-8 into `values`: one for each path, and a spare. A field that the shape lacks is left as
  // it is. Returns the row's end, or null if the row has another shape, needs a full parser or goes on past `limit`,
  // which padding follows. Strings point into the row, but those with escapes are made in `arena`.
  const char* Read(const char* at, const char* limit, ValueView* values, Arena& arena) {
    if (slots_.empty()) return nullptr;
    for (const Slot& slot : slots_) {
      if (!slot.before.IsAt(at, limit)) return nullptr;
      at = ReadScalar(at + slot.before.text.size(), limit, values[slot.field], arena);
      if (at == nullptr) return nullptr;
    }
    if (!end_.IsAt(at, limit)) return nullptr;
    ++fits_;
    return at + end_.text.size();
  }

  // Shows it a row of valid JSON that Read did not serve for; `paths` lead to the fields. It takes that row's shape now
  // and then, unless the one that it has fits most rows.
  void Offer(std::string_view row, std::span<const JsonPath> paths);

 private:
  struct Literal {
    Literal() = default;
    explicit Literal(std::string_view spelling);

    bool IsAt(const char* at, const char* limit) const {
      if (limit - at < std::ssize(text)) return false;
      if ((((LoadWord(at) & masks[0]) ^ words[0]) | ((LoadWord(at + 8) & masks[1]) ^ words[1])) != 0) return false;
      for (size_t i = 16; i < text.size(); i += 8) {
        const size_t from = std::min(i, text.size() - 8);
        if (LoadWord(at + from) != LoadWord(text.data() + from)) return false;
      }
      return true;
    }

    std::string_view text;
    uint64_t words[2] = {};
    uint64_t masks[2] = {};
  };

  struct Slot {
    Literal before;
    size_t field;
  };

  static const char* ReadScalar(const char* at, const char* limit, ValueView& value, Arena& arena) {
    if (*at == '"') {
      const char* const end = FindStop(++at, limit);
      if (*end != '"') return ReadEscaped(at, limit, value, arena);
      value = std::string_view(at, end);
      return end + 1;
    }
    const char* const digits = *at == '-' ? at + 1 : at;
    uint64_t number = 0;
    const size_t size = ReadDigits(digits, number);
    if (size == 0) return ReadWord(at, value);
    if (size == kMostQuickDigits || (*digits == '0' && size > 1)) return nullptr;
    if (digits[size] == '.') return ReadDouble(at, digits + size, limit, value);
    value = static_cast<int64_t>(digits == at ? number : -number);
    return digits + size;
  }

  // The first quote, backslash or control character, or some place not far past `limit`.
  static const char* FindStop(const char* at, const char* limit) {
    for (; at < limit; at += 8) {
      const uint64_t stops = JsonStops(LoadWord(at));
      if (stops != 0) return at + std::countr_zero(stops) / 8;
    }
    return at;
  }

  static const char* ReadEscaped(const char* start, const char* limit, ValueView& value, Arena& arena);
  static const char* ReadWord(const char* at, ValueView& value);
  static const char* ReadDouble(const char* start, const char* point, const char* limit, ValueView& value);

  // Takes the shape of `row_`, which is an object. It then fits nothing if a field is a list or a map, or lies in a
  // list.
  void Learn(std::span<const JsonPath> paths);

  // The literals are pieces of it.
  std::string row_;
  std::vector<Slot> slots_;
  Literal end_;

  // Since it was last weighed whether to learn, which happens again after `pause_` rows.
  size_t fits_ = 0;
  size_t misfits_ = 0;
  size_t pause_ = 0;
};

}  // namespace trident
