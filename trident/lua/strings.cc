// string.find, match, gmatch, gsub and rep.
#include <algorithm>
#include <array>
#include <climits>
#include <cstring>

#include "absl/strings/ascii.h"
#include "trident/lua/interpreter.h"
#include "trident/lua/libraries.h"
#include "trident/lua/matcher.h"

namespace trident::lua {
namespace {

constexpr size_t kNoMatch = Matcher::kNoMatch;

// The offset for the third argument, which counts from 1 or from the end. It may be past the end.
size_t StartIn(lua_State* state, std::string_view text) {
  const lua_Integer place = luaL_optinteger(state, 3, 1);
  if (place >= 0) return std::max<lua_Integer>(place, 1) - 1;
  return std::max<lua_Integer>(std::ssize(text) + place, 0);
}

bool TakeAnchor(std::string_view& pattern) {
  const bool anchored = pattern.starts_with('^');
  pattern.remove_prefix(anchored ? 1 : 0);
  return anchored;
}

int PushPlaces(lua_State* state, size_t start, size_t end) {
  lua_pushinteger(state, static_cast<lua_Integer>(start) + 1);
  lua_pushinteger(state, static_cast<lua_Integer>(end));
  return 2;
}

template <bool kFind>
int FirstMatch(lua_State* state) {
  const std::string_view text = TextAt(state, 1);
  std::string_view pattern = TextAt(state, 2);
  size_t start = StartIn(state, text);
  if (start > text.size()) return PushNil(state);
  if (kFind && (lua_toboolean(state, 4) != 0 || pattern.find_first_of("^$*+?.([%-") == std::string_view::npos)) {
    const void* found = memmem(text.data() + start, text.size() - start, pattern.data(), pattern.size());
    if (found == nullptr) return PushNil(state);
    start = static_cast<const char*>(found) - text.data();
    return PushPlaces(state, start, start + pattern.size());
  }
  const size_t last = TakeAnchor(pattern) ? start : text.size();
  for (Matcher matcher(state, text, pattern); start <= last; ++start) {
    if (const size_t end = matcher.MatchAt(start); end != kNoMatch) {
      const int places = kFind ? PushPlaces(state, start, end) : 0;
      return places + matcher.PushCaptures(!kFind);
    }
  }
  return PushNil(state);
}

struct Cursor {
  std::string_view text;
  std::string_view pattern;
  size_t start;
  size_t last_end = kNoMatch;
};

int NextMatch(lua_State* state) {
  Cursor& cursor = *static_cast<Cursor*>(lua_touserdata(state, lua_upvalueindex(3)));
  Matcher matcher(state, cursor.text, cursor.pattern);
  for (size_t start = cursor.start; start <= cursor.text.size(); ++start) {
    if (const size_t end = matcher.MatchAt(start); end != kNoMatch && end != cursor.last_end) {
      cursor.start = cursor.last_end = end;
      return matcher.PushCaptures(true);
    }
  }
  return 0;
}

int EachMatch(lua_State* state) {
  const std::string_view text = TextAt(state, 1);
  const Cursor cursor{text, TextAt(state, 2), StartIn(state, text)};
  // As upvalues, the two strings stay alive for the cursor.
  lua_settop(state, 2);
  new (lua_newuserdatauv(state, sizeof cursor, 0)) Cursor(cursor);
  lua_pushcclosure(state, NextMatch, 3);
  return 1;
}

void AddExpanded(lua_State* state, const Matcher& matcher, std::string_view match, luaL_Buffer& out) {
  std::string_view rest = TextAt(state, 3);
  for (size_t escape = 0; (escape = rest.find('%')) != std::string_view::npos; rest.remove_prefix(escape + 2)) {
    Interpreter::Of(state).CheckStop();
    const std::string_view plain = rest.substr(0, escape);
    luaL_addlstring(&out, plain.data(), plain.size());
    const char code = escape + 1 < rest.size() ? rest[escape + 1] : '\0';
    if (code == '%') {
      luaL_addstring(&out, "%");
    } else if (code == '0') {
      luaL_addlstring(&out, match.data(), match.size());
    } else if (absl::ascii_isdigit(code)) {
      matcher.PushCapture(code - '1');
      luaL_addvalue(&out);
    } else {
      luaL_error(state, "invalid use of '%%' in replacement string");
    }
  }
  luaL_addlstring(&out, rest.data(), rest.size());
}

// Adds what the table or function gives for the match, which stays if that is false or nil.
void AddLookedUp(lua_State* state, const Matcher& matcher, std::string_view match, luaL_Buffer& out) {
  if (lua_istable(state, 3)) {
    matcher.PushCapture(0);
    lua_gettable(state, 3);
  } else {
    lua_pushvalue(state, 3);
    lua_call(state, matcher.PushCaptures(true), 1);
  }
  if (lua_isstring(state, -1) != 0) {
    luaL_addvalue(&out);
    return;
  }
  if (lua_toboolean(state, -1) != 0) luaL_error(state, "invalid replacement value (a %s)", luaL_typename(state, -1));
  lua_pop(state, 1);
  luaL_addlstring(&out, match.data(), match.size());
}

int Replace(lua_State* state) {
  const std::string_view text = TextAt(state, 1);
  std::string_view pattern = TextAt(state, 2);
  const lua_Integer most = luaL_optinteger(state, 4, LUA_MAXINTEGER);
  const bool expands = lua_isstring(state, 3) != 0;
  luaL_argexpected(state, expands || lua_istable(state, 3) || lua_isfunction(state, 3), 3, "string/function/table");
  const bool anchored = TakeAnchor(pattern);
  Matcher matcher(state, text, pattern);
  luaL_Buffer out;
  luaL_buffinit(state, &out);
  lua_Integer count = 0;
  size_t copied = 0;
  for (size_t start = 0; start <= text.size() && count < most;) {
    Interpreter::Of(state).CheckStop();
    if (const size_t end = matcher.MatchAt(start); end != kNoMatch && (count == 0 || end != copied)) {
      luaL_addlstring(&out, text.data() + copied, start - copied);
      (expands ? AddExpanded : AddLookedUp)(state, matcher, text.substr(start, end - start), out);
      ++count;
      start = copied = end;
    } else {
      ++start;
    }
    if (anchored) break;
  }
  luaL_addlstring(&out, text.data() + copied, text.size() - copied);
  luaL_pushresult(&out);
  lua_pushinteger(state, count);
  return 2;
}

int Repeat(lua_State* state) {
  const std::string_view text = TextAt(state, 1);
  const size_t count = std::max<lua_Integer>(luaL_checkinteger(state, 2), 0);
  const std::string_view separator = lua_isnoneornil(state, 3) ? "" : TextAt(state, 3);
  const size_t period = text.size() + separator.size();
  if (count != 0 && period > INT_MAX / count) luaL_error(state, "resulting string too large");
  const size_t size = count == 0 ? 0 : count * period - separator.size();
  luaL_Buffer out;
  char* const bytes = luaL_buffinitsize(state, &out, size);
  size_t filled = text.copy(bytes, size);
  filled += separator.copy(bytes + filled, size - filled);
  for (; filled < size; filled *= 2) {
    Interpreter::Of(state).CheckStop();
    std::memcpy(bytes + filled, bytes, std::min(filled, size - filled));
  }
  luaL_pushresultsize(&out, size);
  return 1;
}

// One long string may be passed a million times, and each would be read.
int CallLimited(lua_State* state) {
  size_t bytes = 0;
  for (int index = lua_gettop(state); index > 0; --index) {
    if (lua_type(state, index) == LUA_TSTRING) bytes += lua_rawlen(state, index);
  }
  if (bytes > INT_MAX) luaL_error(state, "the arguments are over the limit of 2 GiB");
  return lua_tocfunction(state, lua_upvalueindex(1))(state);
}

}  // namespace

void ReplaceStringFunctions(lua_State* state) {
  static constexpr std::array<luaL_Reg, 6> kFunctions = {{{"find", FirstMatch<true>},
                                                          {"match", FirstMatch<false>},
                                                          {"gmatch", EachMatch},
                                                          {"gsub", Replace},
                                                          {"rep", Repeat}}};
  lua_getglobal(state, LUA_STRLIBNAME);
  luaL_setfuncs(state, kFunctions.data(), 0);
  lua_pop(state, 1);
}

void LimitVariadicFunctions(lua_State* state) {
  for (const auto& [library, name] : {std::pair{LUA_MATHLIBNAME, "max"},
                                      {LUA_MATHLIBNAME, "min"},
                                      {LUA_STRLIBNAME, "char"},
                                      {LUA_STRLIBNAME, "format"},
                                      {LUA_STRLIBNAME, "pack"},
                                      {LUA_UTF8LIBNAME, "char"}}) {
    lua_getglobal(state, library);
    lua_getfield(state, -1, name);
    lua_pushcclosure(state, CallLimited, 1);
    lua_setfield(state, -2, name);
    lua_pop(state, 1);
  }
}

}  // namespace trident::lua
