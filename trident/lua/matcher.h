#pragma once

#include <array>
#include <cstddef>
#include <lua.hpp>
#include <string_view>

namespace trident::lua {

class Interpreter;

// Matches one of Lua's patterns against one text, exactly as Lua 5.4 does, but gives up when the script is stopped.
// Failures are Lua errors. As in Lua, a malformed part of a pattern is an error only once matching reaches it.
class Matcher {
 public:
  static constexpr size_t kNoMatch = std::string_view::npos;

  // Both are Lua's strings or their tails, so a zero byte follows each.
  Matcher(lua_State* state, std::string_view text, std::string_view pattern);

  // Where a match that begins at `start` ends, or kNoMatch.
  size_t MatchAt(size_t start);

  // Of the last match. Without captures, the whole match stands for capture 0.
  void PushCapture(int index) const;
  int PushCaptures(bool or_whole) const;

 private:
  struct Capture {
    enum class Kind : uint8_t { kOpen, kClosed, kPosition };

    Kind kind;
    size_t start;
    size_t end;
  };

  // Each of these matches the pattern from `item` on against the text from `at` on.
  size_t Nested(size_t at, size_t item);
  size_t Sequence(size_t at, size_t item);
  size_t Open(size_t at, size_t item);
  size_t Close(size_t at, size_t item);
  size_t Repeat(size_t at, size_t item, size_t item_end);

  // Matches %b, %f or a back reference, and moves `item` past it.
  size_t Special(size_t at, size_t& item) const;
  size_t EndOfClass(size_t item) const;
  bool Accepts(size_t at, size_t item, size_t item_end) const;
  bool InSet(unsigned char byte, size_t item, size_t item_end) const;
  unsigned char PatternAt(size_t place) const { return *(pattern_.data() + place); }

  lua_State* state_;
  const Interpreter& interpreter_;
  std::string_view text_;
  std::string_view pattern_;
  std::string_view whole_;
  int depth_ = 0;
  int count_ = 0;
  std::array<Capture, 32> captures_;
};

}  // namespace trident::lua
