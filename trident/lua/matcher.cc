#include "trident/lua/matcher.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "trident/lua/interpreter.h"

namespace trident::lua {
namespace {

constexpr int kDeepest = 200;

// Whether `byte` is what %`name` stands for.
bool InClass(unsigned char byte, unsigned char name) {
  const bool wanted = !absl::ascii_isupper(name);
  switch (absl::ascii_tolower(name)) {
    case 'a':
      return absl::ascii_isalpha(byte) == wanted;
    case 'c':
      return absl::ascii_iscntrl(byte) == wanted;
    case 'd':
      return absl::ascii_isdigit(byte) == wanted;
    case 'g':
      return absl::ascii_isgraph(byte) == wanted;
    case 'l':
      return absl::ascii_islower(byte) == wanted;
    case 'p':
      return absl::ascii_ispunct(byte) == wanted;
    case 's':
      return absl::ascii_isspace(byte) == wanted;
    case 'u':
      return absl::ascii_isupper(byte) == wanted;
    case 'w':
      return absl::ascii_isalnum(byte) == wanted;
    case 'x':
      return absl::ascii_isxdigit(byte) == wanted;
    case 'z':
      return (byte == 0) == wanted;
    default:
      return byte == name;
  }
}

}  // namespace

Matcher::Matcher(lua_State* state, std::string_view text, std::string_view pattern)
    : state_(state), interpreter_(Interpreter::Of(state)), text_(text), pattern_(pattern) {}

size_t Matcher::MatchAt(size_t start) {
  count_ = 0;
  const size_t end = Nested(start, 0);
  if (end != kNoMatch) whole_ = text_.substr(start, end - start);
  return end;
}

size_t Matcher::Nested(size_t at, size_t item) {
  if (++depth_ > kDeepest) luaL_error(state_, "pattern too complex");
  const size_t end = Sequence(at, item);
  --depth_;
  return end;
}

size_t Matcher::Sequence(size_t at, size_t item) {
  while (item < pattern_.size() && at != kNoMatch) {
    interpreter_.CheckStop();
    const unsigned char first = PatternAt(item);
    const unsigned char second = PatternAt(item + 1);
    if (first == '(') return Open(at, item);
    if (first == ')') return Close(at, item);
    if (first == '$' && item + 1 == pattern_.size()) return at == text_.size() ? at : kNoMatch;
    if (first == '%' && (second == 'b' || second == 'f' || absl::ascii_isdigit(second))) {
      at = Special(at, item);
      continue;
    }
    const size_t item_end = EndOfClass(item);
    const unsigned char times = PatternAt(item_end);
    const bool optional = times == '*' || times == '-' || times == '?';
    if (!Accepts(at, item, item_end)) {
      if (!optional) return kNoMatch;
    } else if (times == '?') {
      if (const size_t end = Nested(at + 1, item_end + 1); end != kNoMatch) return end;
    } else if (optional || times == '+') {
      return Repeat(optional ? at : at + 1, item, item_end);
    } else {
      ++at;
    }
    item = optional ? item_end + 1 : item_end;
  }
  return at;
}

size_t Matcher::Open(size_t at, size_t item) {
  if (count_ == std::ssize(captures_)) luaL_error(state_, "too many captures");
  const bool position = PatternAt(item + 1) == ')';
  captures_[count_++] = {position ? Capture::Kind::kPosition : Capture::Kind::kOpen, at, at};
  const size_t end = Nested(at, item + (position ? 2 : 1));
  if (end == kNoMatch) --count_;
  return end;
}

size_t Matcher::Close(size_t at, size_t item) {
  for (int index = count_ - 1; index >= 0; --index) {
    Capture& capture = captures_[index];
    if (capture.kind != Capture::Kind::kOpen) continue;
    capture = {Capture::Kind::kClosed, capture.start, at};
    const size_t end = Nested(at, item + 1);
    if (end == kNoMatch) capture.kind = Capture::Kind::kOpen;
    return end;
  }
  return luaL_error(state_, "invalid pattern capture");
}

size_t Matcher::Repeat(size_t at, size_t item, size_t item_end) {
  const bool lazy = PatternAt(item_end) == '-';
  size_t tried = at;
  while (!lazy && Accepts(tried, item, item_end)) ++tried;
  while (true) {
    if (const size_t end = Nested(tried, item_end + 1); end != kNoMatch) return end;
    if (lazy ? !Accepts(tried++, item, item_end) : tried-- == at) return kNoMatch;
  }
}

size_t Matcher::Special(size_t at, size_t& item) const {
  const unsigned char kind = PatternAt(item + 1);
  item += 2;
  if (kind == 'b') {
    if (item + 2 > pattern_.size()) luaL_error(state_, "malformed pattern (missing arguments to '%%b')");
    const char opening = pattern_[item++];
    const char closing = pattern_[item++];
    if (!text_.substr(at).starts_with(opening)) return kNoMatch;
    for (size_t open = 1; ++at < text_.size();) {
      if (text_[at] != closing) {
        open += static_cast<size_t>(text_[at] == opening);
      } else if (--open == 0) {
        return at + 1;
      }
    }
    return kNoMatch;
  }
  if (kind == 'f') {
    if (PatternAt(item) != '[') luaL_error(state_, "missing '[' after '%%f' in pattern");
    const size_t set = std::exchange(item, EndOfClass(item));
    const bool entered =
        !InSet(at == 0 ? '\0' : text_[at - 1], set, item) && InSet(at == text_.size() ? '\0' : text_[at], set, item);
    return entered ? at : kNoMatch;
  }
  const int index = kind - '1';
  if (index < 0 || index >= count_ || captures_[index].kind == Capture::Kind::kOpen) {
    return luaL_error(state_, "invalid capture index %%%d", index + 1);
  }
  const Capture& capture = captures_[index];
  const std::string_view earlier = text_.substr(capture.start, capture.end - capture.start);
  return capture.kind == Capture::Kind::kClosed && text_.substr(at).starts_with(earlier) ? at + earlier.size()
                                                                                         : kNoMatch;
}

size_t Matcher::EndOfClass(size_t item) const {
  if (PatternAt(item) == '%') {
    if (item + 1 == pattern_.size()) luaL_error(state_, "malformed pattern (ends with '%%')");
    return item + 2;
  }
  if (PatternAt(item) != '[') return item + 1;
  // A set's first member may be a ].
  const size_t first = item + (PatternAt(item + 1) == '^' ? 2 : 1);
  for (size_t place = first; place < pattern_.size(); place += PatternAt(place) == '%' ? 2 : 1) {
    if (place != first && PatternAt(place) == ']') return place + 1;
  }
  return luaL_error(state_, "malformed pattern (missing ']')");
}

inline bool Matcher::Accepts(size_t at, size_t item, size_t item_end) const {
  if (at == text_.size()) return false;
  const unsigned char byte = text_[at];
  const unsigned char kind = PatternAt(item);
  if (kind == '%') return InClass(byte, PatternAt(item + 1));
  return kind == '[' ? InSet(byte, item, item_end) : kind == '.' || kind == byte;
}

bool Matcher::InSet(unsigned char byte, size_t item, size_t item_end) const {
  interpreter_.CheckStop();
  const bool negated = PatternAt(item + 1) == '^';
  const size_t last = item_end - 1;
  for (size_t place = item + (negated ? 2 : 1); place < last;) {
    const unsigned char member = PatternAt(place);
    if (member == '%') {
      if (InClass(byte, PatternAt(place + 1))) return !negated;
      place += 2;
    } else {
      const bool range = place + 2 < last && PatternAt(place + 1) == '-';
      if (member <= byte && byte <= (range ? PatternAt(place + 2) : member)) return !negated;
      place += range ? 3 : 1;
    }
  }
  return negated;
}

void Matcher::PushCapture(int index) const {
  if (index >= count_) {
    if (index != 0) luaL_error(state_, "invalid capture index %%%d", index + 1);
    lua_pushlstring(state_, whole_.data(), whole_.size());
    return;
  }
  const Capture& capture = captures_[index];
  if (capture.kind == Capture::Kind::kOpen) luaL_error(state_, "unfinished capture");
  if (capture.kind == Capture::Kind::kPosition) {
    lua_pushinteger(state_, static_cast<lua_Integer>(capture.start) + 1);
  } else {
    lua_pushlstring(state_, text_.data() + capture.start, capture.end - capture.start);
  }
}

int Matcher::PushCaptures(bool or_whole) const {
  const int count = std::max(count_, or_whole ? 1 : 0);
  luaL_checkstack(state_, count, "too many captures");
  for (int index = 0; index < count; ++index) PushCapture(index);
  return count;
}

}  // namespace trident::lua
