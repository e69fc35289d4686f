// A short cut through JSON Lines. Rows that a program wrote differ only in their values, so once simdjson has accepted
// one, the others can be read by comparing the text between the values, several times as fast.
#pragma once

#include <charconv>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include "trident/connectors/files/cells.h"
#include "trident/data/json_reader.h"

namespace trident::files {

class JsonShape {
 public:
  // Takes the shape of `row`, which is a valid JSON object and must outlive its use here. `paths` lead to the fields.
  // Returns false, and then fits nothing, if a field is a list or a map, or lies in a list.
  bool Learn(std::string_view row, std::span<const JsonPath> paths);

  // Reads a row of valid UTF-8 into `values`: one for each path, and a spare. A field that the shape lacks is left as
  // it is. Returns the row's newline, or null if the row has another shape or needs a full parser.
  const char* Read(const char* at, char newline, ValueView* values) const {
    if (slots_.empty()) return nullptr;
    for (const Slot& slot : slots_) {
      if (!slot.before.IsAt(at)) return nullptr;
      at = ReadScalar(at + slot.before.text.size(), values[slot.field]);
      if (at == nullptr) return nullptr;
    }
    return end_.IsAt(at) && at[end_.text.size()] == newline ? at + end_.text.size() : nullptr;
  }

 private:
  static uint64_t Word(const char* at) {
    uint64_t word = 0;
    std::memcpy(&word, at, 8);
    return word;
  }

  // It holds no newline, so a comparison ends at the row's.
  struct Literal {
    Literal() = default;
    explicit Literal(std::string_view spelling);

    bool IsAt(const char* at) const {
      if ((((Word(at) & masks[0]) ^ words[0]) | ((Word(at + 8) & masks[1]) ^ words[1])) != 0) return false;
      for (size_t i = 16; i < text.size(); i += 8) {
        const size_t from = std::min(i, text.size() - 8);
        if (Word(at + from) != Word(text.data() + from)) return false;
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

  static const char* ReadScalar(const char* at, ValueView& value) {
    if (*at == '"') return ReadString(at + 1, value);
    const char* const digits = *at == '-' ? at + 1 : at;
    uint64_t number = 0;
    const size_t size = ReadDigits(digits, number);
    if (size == 0) return ReadWord(at, value);
    if (size == kMostQuickDigits || (*digits == '0' && size > 1)) return nullptr;
    if (digits[size] == '.') return ReadDouble(at, digits + size, value);
    value = static_cast<int64_t>(digits == at ? number : -number);
    return digits + size;
  }

  static const char* ReadString(const char* start, ValueView& value) {
    constexpr uint64_t kOnes = 0x0101010101010101;
    for (const char* at = start;; at += 8) {
      const uint64_t word = Word(at);
      // The lowest bit that is set marks the first quote, backslash or control character.
      const uint64_t stops = (((word ^ kOnes * '"') - kOnes) | ((word ^ kOnes * '\\') - kOnes) | (word - kOnes * ' ')) &
                             ~word & kOnes * 0x80;
      if (stops == 0) continue;
      at += std::countr_zero(stops) / 8;
      value = std::string_view(start, at);
      return *at == '"' ? at + 1 : nullptr;
    }
  }

  static const char* ReadWord(const char* at, ValueView& value);
  static const char* ReadDouble(const char* start, const char* point, ValueView& value);

  std::vector<Slot> slots_;
  Literal end_;
};

}  // namespace trident::files
