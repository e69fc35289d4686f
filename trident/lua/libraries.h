// The library functions that scripts get from us. No hook runs inside a C function, so each of Lua's own that could
// work for longer than a pass over its arguments is replaced by one that gives the same results and can be stopped.
#pragma once

#include <lua.hpp>
#include <string_view>

namespace trident::lua {

// These change the libraries that are open in `state`.
void ReplaceStringFunctions(lua_State* state);
void ReplaceTableFunctions(lua_State* state);
void LimitVariadicFunctions(lua_State* state);

// Pushes the table `re`.
void PushPatternLibrary(lua_State* state);
// Pushes `counter`, `request_id` and `traceparent`.
void PushMonitoringFunctions(lua_State* state);

inline std::string_view TextAt(lua_State* state, int index) {
  size_t size = 0;
  const char* text = luaL_checklstring(state, index, &size);
  return {text, size};
}

inline int PushNil(lua_State* state) {
  lua_pushnil(state);
  return 1;
}

}  // namespace trident::lua
