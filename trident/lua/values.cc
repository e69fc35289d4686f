#include "trident/lua/values.h"

#include "trident/data/content.h"
#include "trident/lua/interpreter.h"
#include "trident/text/message.h"

namespace trident::lua {
namespace {

ValueView ReadAt(lua_State* state, int index, Arena& arena, int depth);

ValueView ReadList(lua_State* state, int table, size_t size, Arena& arena, int depth) {
  const std::span<ValueView> items = arena.AllocateItems(size);
  for (size_t i = 0; i < size; ++i) {
    lua_rawgeti(state, table, static_cast<lua_Integer>(i) + 1);
    items[i] = ReadAt(state, -1, arena, depth);
    lua_pop(state, 1);
  }
  return ValueView::List(items);
}

// Lua's order of keys differs from run to run, so they are sorted.
ValueView ReadMap(lua_State* state, int table, size_t size, Arena& arena, int depth) {
  const std::span<ValueView> items = arena.AllocateItems(2 * size);
  auto item = items.begin();
  for (lua_pushnil(state); lua_next(state, table) != 0; lua_pop(state, 1)) {
    const ValueView key = ReadAt(state, -2, arena, depth);
    if (key.has_items() || key.type() == Type::kBytes) throw Error("a key of a map must be text or a number");
    *item++ = key.type() == Type::kString ? key : arena.CopyText(ToJson(key));
    *item++ = ReadAt(state, -1, arena, depth);
  }
  std::ranges::copy(SortedEntries(ValueView::Map(items)), items.begin());
  for (size_t key = 2; key < items.size(); key += 2) {
    if (items[key] == items[key - 2])
      throw Error(Cat("a table has the key ", items[key].text(), " both as text and not"));
  }
  return ValueView::Map(items);
}

ValueView ReadTable(lua_State* state, int index, Arena& arena, int depth) {
  if (depth > kMaxNesting) throw Error(Cat("a table holds itself, or nests deeper than the limit of ", kMaxNesting));
  Interpreter::Of(state).CheckStop();
  luaL_checkstack(state, 4, nullptr);
  // A read-only table, such as `with`, stands for the one that holds its entries.
  if (luaL_getmetafield(state, index, "frozen") == LUA_TNIL) lua_pushvalue(state, index);
  if (!lua_istable(state, -1)) throw Error("a table's metatable may not have the key \"frozen\"");
  const int table = lua_gettop(state);
  size_t count = 0;
  size_t last = 0;
  for (lua_pushnil(state); lua_next(state, table) != 0; lua_pop(state, 1)) {
    ++count;
    const lua_Integer key = lua_isinteger(state, -2) != 0 ? lua_tointeger(state, -2) : 0;
    last = std::max(last, key > 0 ? static_cast<size_t>(key) : SIZE_MAX);
  }
  const bool list = last <= 2 * count + 8;
  const ValueView value =
      list ? ReadList(state, table, last, arena, depth) : ReadMap(state, table, count, arena, depth);
  lua_pop(state, 1);
  return value;
}

ValueView ReadAt(lua_State* state, int index, Arena& arena, int depth) {
  switch (lua_type(state, index)) {
    case LUA_TNONE:
    case LUA_TNIL:
      return {};
    case LUA_TBOOLEAN:
      return lua_toboolean(state, index) != 0;
    case LUA_TNUMBER:
      return lua_isinteger(state, index) != 0 ? ValueView(lua_tointeger(state, index)) : lua_tonumber(state, index);
    case LUA_TSTRING: {
      size_t size = 0;
      const char* data = lua_tolstring(state, index, &size);
      const std::string_view text = arena.CopyText({data, size});
      return IsUtf8({data, size}) ? ValueView(text) : ValueView(Bytes{text});
    }
    case LUA_TTABLE:
      return ReadTable(state, lua_absindex(state, index), arena, depth + 1);
    default:
      throw Error(Cat("a field cannot hold a Lua ", luaL_typename(state, index)));
  }
}

void PushTable(lua_State* state, ValueView value) {
  luaL_checkstack(state, 3, "a value nests too deep");
  const std::span<const ValueView> items = value.items();
  const bool map = value.type() == Type::kMap;
  const int size = static_cast<int>(items.size());
  lua_createtable(state, map ? 0 : size, map ? size / 2 : 0);
  for (int i = 0; i < size; ++i) {
    Push(state, items[i]);
    if (!map) lua_rawseti(state, -2, i + 1);
    if (map && i % 2 == 1) lua_rawset(state, -3);
  }
}

}  // namespace

void PushOther(lua_State* state, ValueView value) {
  if (value.type() == Type::kDouble) {
    lua_pushnumber(state, value.as_double());
  } else if (value.type() == Type::kBool) {
    lua_pushboolean(state, value.as_bool() ? 1 : 0);
  } else if (value.has_items()) {
    PushTable(state, value);
  } else {
    lua_pushnil(state);
  }
}

ValueView ReadOther(lua_State* state, int index, Arena& arena) { return ReadAt(state, index, arena, 0); }

}  // namespace trident::lua
