// The library functions that replace Lua's own, against those.
#include <lua.hpp>

#include "tests/trident/support.h"
#include "trident/lua.h"

namespace trident::testing {
namespace {

constexpr std::string_view kPrelude = R"lua(
local seed = tonumber(args)
local function below(limit)
  seed = seed * 6364136223846793005 + 1442695040888963407
  return (seed >> 33) % limit
end
local function pick(...) return (select(1 + below(select("#", ...)), ...)) end
local function several(most, ...)
  local text = ""
  for _ = 1, below(most + 1) do text = text .. pick(...) end
  return text
end
local function show(...)
  local line = ""
  for i = 1, select("#", ...) do
    local value = select(i, ...)
    line = line .. " " .. (type(value):find("^[tf]") and type(value) or string.format("%q", value))
  end
  return line
end
local function try(f, ...) emit(show(...) .. " gives" .. show(pcall(f, ...))) end
)lua";

using Lines = std::vector<std::string>;

Lines FromStockLua(const std::string& script, const std::string& args) {
  Lines lines;
  const std::unique_ptr<lua_State, decltype(&lua_close)> state(luaL_newstate(), lua_close);
  luaL_openlibs(state.get());
  EXPECT_EQ(luaL_loadbuffer(state.get(), script.data(), script.size(), "=lua"), LUA_OK);
  lua_pushstring(state.get(), args.c_str());
  lua_setglobal(state.get(), "args");
  *static_cast<Lines**>(lua_getextraspace(state.get())) = &lines;
  lua_register(state.get(), "emit", [](lua_State* caller) {
    (*static_cast<Lines**>(lua_getextraspace(caller)))->emplace_back(lua_tostring(caller, 1));
    return 0;
  });
  EXPECT_EQ(lua_pcall(state.get(), 0, 0, 0), LUA_OK) << lua_tostring(state.get(), -1);
  return lines;
}

void ExpectAsInStockLua(std::string_view body) {
  const std::string script = std::string(kPrelude) + std::string(body);
  Lines ours;
  Topology topology;
  topology.NewDrpcStream("f").Map({"args"}, LuaFunction(script), {"line"}).Peek([&](Tuple row) {
    ours.emplace_back(row[0].text());
  });
  Engine engine({.threads = 1});
  const auto compiled = Compile(topology, engine);
  for (const char* seed : {"1", "2", "3"}) {
    ours.clear();
    ASSERT_EQ(compiled->Execute("f", seed).status(), absl::OkStatus());
    const Lines stock = FromStockLua(script, seed);
    ASSERT_FALSE(stock.empty());
    ASSERT_EQ(ours.size(), stock.size());
    for (size_t i = 0; i < stock.size(); ++i) ASSERT_EQ(ours[i], stock[i]);
  }
}

TEST(LuaLibraries, PatternsMatchAsLuasOwn) {
  ExpectAsInStockLua(R"lua(
    local function all(...)
      local line = ""
      for a, b, c in string.gmatch(...) do line = line .. show(a, b, c) end
      return line
    end
    for _ = 1, 6000 do
      local text = several(10, "a", "a", "b", "B", "1", " ", "(", ")", "-", "]", "^", "%", "\0", "\xe9")
      local pattern = several(5, "a", "b", ".", ".", "*", "+", "-", "?", "(", ")", "()", "(.)", "(a*)", "(.-)", "^", "$",
                              "%", "%a", "%S", "%d", "%1", "%2", "%0", "%b()", "%baa", "%b", "%f[%w]", "%f[%z]", "%f",
                              "[", "]", "[^", "\0", "[" .. several(4, "a", "b", "-", "]", "^", "%", "%d", "\xff") .. "]")
      local start = pick(nil, nil, below(25) - 12, math.mininteger, math.maxinteger)
      try(string.find, text, pattern, start, pick(nil, nil, true))
      try(string.match, text, pattern, start)
      try(all, text, pattern, start)
      local replacement = pick(several(3, "x", "%0", "%1", "%2", "%%", "%"), several(2, "x", "%1"), 7, true, show,
                               {a = "x", b = false, B = {}, 5}, function() end)
      try(string.gsub, text, pattern, replacement, pick(nil, nil, below(4) - 1))
    end)lua");
}

TEST(LuaLibraries, ClassesAndLimitsOfPatternsAreLuasOwn) {
  ExpectAsInStockLua(R"lua(
    local bytes = ""
    for byte = 0, 255 do bytes = bytes .. string.char(byte) end
    for byte = 0, 255 do try(string.gsub, bytes, "%" .. string.char(byte), "") end
    for count = 30, 34 do try(string.match, bytes, ("(.)"):rep(count)) end
    for count = 197, 202 do try(string.find, bytes, (".?"):rep(count)) end
    for _, f in ipairs {string.find, string.match, string.gmatch, string.gsub, string.rep, string.format, math.max} do
      for _ = 1, 100 do try(f, pick(nil, 121, "ab"), pick(nil, 2, "b", 1.5), pick(nil, 1, "x", 1.5)) end
    end
    for _ = 1, 300 do try(string.rep, several(3, "a", "b"), below(12) - 2, pick(nil, several(2, "-", "+"))) end
    try(string.rep, "ab", 1 << 30)
    try(string.rep, "a", math.maxinteger, "b"))lua");
}

TEST(LuaLibraries, TablesAreReadAndWrittenAsByLuasOwn) {
  ExpectAsInStockLua(R"lua(
    -- Lua 5.4.4 blames the wrong argument for a bad position.
    local function remove(...)
      local ok, result = pcall(table.remove, ...)
      return ok, ok and result or result and result:gsub("#%d", "")
    end
    for _ = 1, 4000 do
      local items, steps, size = {}, "", below(6)
      for i = 1, size do items[i] = pick(below(9), below(9), below(9), "x") end
      local watched = setmetatable({}, {
        __len = function() return size end,
        __index = function(_, key) steps = steps .. show(key) return items[key] end,
        __newindex = function(_, key, value) steps = steps .. show(key, "=", value) items[key] = value end,
      })
      local t = pick(items, items, watched, watched, watched, 5)
      local function place() return pick(below(9) - 1, below(4) + 1, below(4) + 1, nil, 1.5) end
      pick(function() try(table.insert, t, place()) end,
           function() try(table.insert, t, place(), "new") end,
           function() try(table.insert, t) end,
           function() try(remove, t, place()) end,
           function() try(table.move, t, place(), place(), place(), pick(nil, t, {})) end,
           function() try(table.concat, t, pick(nil, ",", 0), place(), place()) end,
           function() try(table.unpack, t, place(), place()) end,
           function() try(table.sort, t, pick(nil, nil, 1, function(a, b) return a > b end)) end)()
      emit(steps .. " leaves" .. show(table.unpack(items, -1, 12)))
    end
    local least, most = math.mininteger, math.maxinteger
    try(table.move, {}, least, most, 1)
    try(table.move, {}, 1, 3, most)
    try(table.move, {}, most - 1, most, least)
    try(table.unpack, {}, least, most)
    try(table.unpack, {}, 1, 1e7)
    try(table.unpack, {[most] = 1}, most - 1, most)
    try(table.concat, {[most] = 1}, "", most, most)
    try(table.insert, setmetatable({}, {__len = function() return most end}), 1))lua");
}

}  // namespace
}  // namespace trident::testing
