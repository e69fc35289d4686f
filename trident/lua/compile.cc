#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "trident/lua/interpreter.h"
#include "trident/text/message.h"

namespace trident::lua {
namespace {

constexpr std::array<std::string_view, 22> kKeywords = {
    "and", "break", "do",  "else", "elseif", "end",    "false",  "for",  "function", "goto",  "if",
    "in",  "local", "nil", "not",  "or",     "repeat", "return", "then", "true",     "until", "while"};

std::string ParameterFor(const std::string& field) {
  std::string name;
  for (const char byte : field) {
    if ((byte & 0xC0) == 0x80) continue;
    name += absl::ascii_isalpha(byte) || (absl::ascii_isdigit(byte) && !name.empty()) ? byte : '_';
  }
  return name.empty() || std::ranges::count(kKeywords, name) != 0 ? name + '_' : name;
}

}  // namespace

std::vector<std::string> ParametersFor(std::span<const std::string> fields, const std::string& extra) {
  std::vector<std::string> names;
  for (const std::string& field : fields) names.push_back(ParameterFor(field));
  if (!extra.empty()) names.push_back(extra);
  for (const std::string& name : names) {
    if (std::ranges::count(names, name) > 1) throw Error(Cat("two parameters would have the Lua name ", Quote(name)));
  }
  return names;
}

std::string Compile(const std::string& body, std::span<const std::string> parameters) {
  // Being constants, the three cannot carry anything from one row to the next. The body starts on line 1.
  const std::string whole = Cat("local _ENV <const>, with <const>, emit <const> = ...; return function(",
                                absl::StrJoin(parameters, ", "), ") ", body, "\nend");

  const std::unique_ptr<lua_State, decltype(&lua_close)> state(luaL_newstate(), lua_close);
  if (state == nullptr) throw std::bad_alloc();
  // The body is first checked alone, so that it cannot close the function that it is put in.
  for (const std::string* text : {&body, &whole}) {
    if (luaL_loadbufferx(state.get(), text->data(), text->size(), "=lua", "t") != LUA_OK) {
      throw Error(lua_tostring(state.get(), -1));
    }
  }
  std::string bytecode;
  const auto append = [](lua_State* /*state*/, const void* data, size_t size, void* out) {
    static_cast<std::string*>(out)->append(static_cast<const char*>(data), size);
    return 0;
  };
  lua_dump(state.get(), append, &bytecode, 0);
  return bytecode;
}

}  // namespace trident::lua
