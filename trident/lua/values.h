// Moves values across the Lua stack. All must be called in protected mode.
#pragma once

#include <lua.hpp>

#include "trident/column.h"
#include "trident/internal/memory.h"

namespace trident::lua {

// The rarer cases of Push and Read.
void PushOther(lua_State* state, ValueView value);
ValueView ReadOther(lua_State* state, int index, Arena& arena);

inline void Push(lua_State* state, ValueView value) {
  if (value.type() == Type::kInt) {
    lua_pushinteger(state, value.as_int());
  } else if (value.has_text()) {
    lua_pushlstring(state, value.text().data(), value.text().size());
  } else {
    PushOther(state, value);
  }
}

// Pushes a row's values, and returns their number. ReserveStack makes room for them, and for a call.
inline int PushRow(lua_State* state, const Chunk& in, size_t row) {
  for (const Column& column : in.columns) Push(state, column[row]);
  return static_cast<int>(in.columns.size());
}

inline void ReserveStack(lua_State* state, const Chunk& in) {
  luaL_checkstack(state, static_cast<int>(in.columns.size()) + 8, nullptr);
}

// A string that is not UTF-8 becomes bytes. A table is a list if its keys are the positive integers up to some point,
// with at most a few gaps for nulls, and a map otherwise. Throws Error for what no field can hold.
inline ValueView Read(lua_State* state, int index, Arena& arena) {
  return lua_isinteger(state, index) != 0 ? lua_tointeger(state, index) : ReadOther(state, index, arena);
}

}  // namespace trident::lua
