// table.insert, remove, move, concat, unpack and sort. A length need not be paid for in memory: __len, or a few keys
// that are powers of two, can make it anything.
#include <array>
#include <climits>

#include "trident/lua/interpreter.h"
#include "trident/lua/libraries.h"

namespace trident::lua {
namespace {

// Lua's integers wrap around.
lua_Integer Plus(lua_Integer a, lua_Unsigned b) { return static_cast<lua_Integer>(a + b); }

lua_Integer LengthOfFirst(lua_State* state) {
  luaL_checktype(state, 1, LUA_TTABLE);
  return luaL_len(state, 1);
}

void PushItem(lua_State* state, lua_Integer key) {
  Interpreter::Of(state).CheckStop();
  lua_geti(state, 1, key);
}

// From the first argument to the table at the stack index `target`.
void CopyItem(lua_State* state, lua_Integer from, lua_Integer to, int target = 1) {
  PushItem(state, from);
  lua_seti(state, target, to);
}

int Insert(lua_State* state) {
  const lua_Integer end = Plus(LengthOfFirst(state), 1);
  lua_Integer place = end;
  if (lua_gettop(state) == 3) {
    place = luaL_checkinteger(state, 2);
    luaL_argcheck(state, static_cast<lua_Unsigned>(place) - 1 < static_cast<lua_Unsigned>(end), 2,
                  "position out of bounds");
  } else if (lua_gettop(state) != 2) {
    luaL_error(state, "wrong number of arguments to 'insert'");
  }
  for (lua_Integer key = end; key > place; --key) CopyItem(state, key - 1, key);
  lua_seti(state, 1, place);
  return 0;
}

int Remove(lua_State* state) {
  const lua_Integer size = LengthOfFirst(state);
  lua_Integer place = luaL_optinteger(state, 2, size);
  luaL_argcheck(state, place == size || static_cast<lua_Unsigned>(place) - 1 <= static_cast<lua_Unsigned>(size), 2,
                "position out of bounds");
  PushItem(state, place);
  for (; place < size; ++place) CopyItem(state, place + 1, place);
  lua_pushnil(state);
  lua_seti(state, 1, place);
  return 1;
}

int Move(lua_State* state) {
  const lua_Integer first = luaL_checkinteger(state, 2);
  const lua_Integer last = luaL_checkinteger(state, 3);
  const lua_Integer place = luaL_checkinteger(state, 4);
  const int target = lua_isnoneornil(state, 5) ? 1 : 5;
  luaL_checktype(state, 1, LUA_TTABLE);
  luaL_checktype(state, target, LUA_TTABLE);
  if (first <= last) {
    luaL_argcheck(state, first > 0 || last < LUA_MAXINTEGER + first, 3, "too many elements to move");
    const lua_Integer farthest = last - first;
    luaL_argcheck(state, place <= LUA_MAXINTEGER - farthest, 4, "destination wrap around");
    const bool backwards = first < place && place <= last && lua_compare(state, 1, target, LUA_OPEQ) != 0;
    for (lua_Integer step = 0; step <= farthest; ++step) {
      const lua_Integer offset = backwards ? farthest - step : step;
      CopyItem(state, first + offset, place + offset, target);
    }
  }
  lua_pushvalue(state, target);
  return 1;
}

int Concatenate(lua_State* state) {
  const lua_Integer size = LengthOfFirst(state);
  const std::string_view separator = lua_isnoneornil(state, 2) ? "" : TextAt(state, 2);
  const lua_Integer first = luaL_optinteger(state, 3, 1);
  const lua_Integer last = luaL_optinteger(state, 4, size);
  luaL_Buffer out;
  luaL_buffinit(state, &out);
  for (lua_Integer key = first; key <= last; ++key) {
    PushItem(state, key);
    if (lua_isstring(state, -1) == 0) {
      luaL_error(state, "invalid value (%s) at index %I in table for 'concat'", luaL_typename(state, -1), key);
    }
    luaL_addvalue(&out);
    if (key == last) break;
    luaL_addlstring(&out, separator.data(), separator.size());
  }
  luaL_pushresult(&out);
  return 1;
}

int Unpack(lua_State* state) {
  const lua_Integer first = luaL_optinteger(state, 2, 1);
  const lua_Integer last = lua_isnoneornil(state, 3) ? luaL_len(state, 1) : luaL_checkinteger(state, 3);
  if (first > last) return 0;
  const lua_Unsigned farthest = static_cast<lua_Unsigned>(last) - first;
  if (farthest >= INT_MAX || lua_checkstack(state, static_cast<int>(farthest) + 1) == 0) {
    luaL_error(state, "too many results to unpack");
  }
  for (lua_Unsigned offset = 0; offset <= farthest; ++offset) PushItem(state, Plus(first, offset));
  return static_cast<int>(farthest) + 1;
}

// Lua's own sort, always with a comparator, since a call is where a hook can stop it.
int Sort(lua_State* state) {
  if (lua_gettop(state) > 0 && lua_isnoneornil(state, 2)) {
    lua_settop(state, 1);
    lua_pushcfunction(state, [](lua_State* pair) {
      lua_pushboolean(pair, lua_compare(pair, 1, 2, LUA_OPLT));
      return 1;
    });
  }
  return lua_tocfunction(state, lua_upvalueindex(1))(state);
}

}  // namespace

void ReplaceTableFunctions(lua_State* state) {
  static constexpr std::array<luaL_Reg, 6> kFunctions = {
      {{"insert", Insert}, {"remove", Remove}, {"move", Move}, {"concat", Concatenate}, {"unpack", Unpack}}};
  lua_getglobal(state, LUA_TABLIBNAME);
  luaL_setfuncs(state, kFunctions.data(), 0);
  lua_getfield(state, -1, "sort");
  lua_pushcclosure(state, Sort, 1);
  lua_setfield(state, -2, "sort");
  lua_pop(state, 1);
}

}  // namespace trident::lua
