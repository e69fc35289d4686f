// Moves values across the Lua stack. Both must be called in protected mode.
#pragma once

#include <lua.hpp>

#include "trident/internal/memory.h"

namespace trident::lua {

void Push(lua_State* state, ValueView value);

// A string that is not UTF-8 becomes bytes. A table is a list if its keys are the positive integers up to some point,
// with at most a few gaps for nulls, and a map otherwise. Throws Error for what no field can hold.
ValueView Read(lua_State* state, int index, Arena& arena);

}  // namespace trident::lua
