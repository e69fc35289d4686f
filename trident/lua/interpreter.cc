#include "trident/lua/interpreter.h"

#include "trident/lua/libraries.h"
#include "trident/lua/values.h"
#include "trident/text/message.h"
#include "trident/text/printable.h"

namespace trident::lua {
namespace {

constexpr size_t kChargeStep = size_t{16} << 10;
constexpr size_t kMostIdleBytes = size_t{1} << 20;
constexpr size_t kMostIdleInterpreters = 64;

// Given the pattern library, the step's settings, a function that sets a global and the monitoring functions, returns
// the scripts' globals and `with`. The globals are an empty table over read-only ones, so that emptying it undoes all
// that a script has set.
constexpr std::string_view kSandbox = R"lua(
local re, with, set_global, counter, request_id, traceparent = ...
local next, pcall, error, type, rawget, setmetatable = next, pcall, error, type, rawget, setmetatable

local entries_of = {}
local function refuse() error("this table is read-only", 2) end
local function visible_next(t, key) return next(entries_of[t] or t, key) end
local function freeze(value)
  if type(value) ~= "table" then return value end
  local entries = {}
  for key, item in next, value do entries[key] = freeze(item) end
  local frozen = setmetatable({}, {
    __index = entries, __newindex = refuse, __metatable = false, frozen = entries,
    __len = function() return #entries end,
    __pairs = function(t) return visible_next, t, nil end,
  })
  entries_of[frozen] = entries
  return frozen
end

string.dump, math.randomseed = nil, nil
getmetatable("").__metatable = false

local globals = {}
local library = {
  _G = globals, _VERSION = _VERSION, assert = assert, error = error, getmetatable = getmetatable, ipairs = ipairs,
  next = visible_next, pairs = pairs, pcall = pcall, rawequal = rawequal, rawget = rawget, rawlen = rawlen,
  select = select, tonumber = tonumber, tostring = tostring, type = type,
  counter = counter, request_id = request_id, traceparent = traceparent,
  math = freeze(math), re = freeze(re), string = freeze(string), table = freeze(table), utf8 = freeze(utf8),
}

-- Hooks are off in a finalizer and in the message handler of a hook's error, so neither may run a script.
function library.setmetatable(t, metatable)
  if type(metatable) == "table" and rawget(metatable, "__gc") ~= nil then error("__gc is not allowed", 2) end
  return setmetatable(t, metatable)
end
local function handled(handler, ok, ...)
  if ok then return true, ... end
  return false, (handler((...)))
end
function library.xpcall(f, handler, ...) return handled(handler, pcall(f, ...)) end

return setmetatable(globals, {__index = library, __newindex = set_global, __metatable = false}), freeze(with or {})
)lua";

// Keys of the registry, by their addresses.
constexpr char kGlobals = 'g';
constexpr char kFunctions = 'f';

}  // namespace

Interpreter::Interpreter(const Source& source) {
  state_ = lua_newstate(Allocate, this);
  if (state_ == nullptr) throw std::bad_alloc();
  *static_cast<Interpreter**>(lua_getextraspace(state_)) = this;
  try {
    Protect([&](lua_State* state) { Load(state, source); });
  } catch (...) {
    lua_close(state_);
    throw;
  }
}

Interpreter::~Interpreter() { lua_close(state_); }

void Interpreter::Load(lua_State* state, const Source& source) {
  for (const luaL_Reg& library : {luaL_Reg{LUA_GNAME, luaopen_base}, luaL_Reg{LUA_MATHLIBNAME, luaopen_math},
                                  luaL_Reg{LUA_STRLIBNAME, luaopen_string}, luaL_Reg{LUA_TABLIBNAME, luaopen_table},
                                  luaL_Reg{LUA_UTF8LIBNAME, luaopen_utf8}}) {
    luaL_requiref(state, library.name, library.func, 1);
  }
  ReplaceStringFunctions(state);
  ReplaceTableFunctions(state);
  LimitVariadicFunctions(state);
  lua_settop(state, 0);
  if (luaL_loadbufferx(state, kSandbox.data(), kSandbox.size(), "=sandbox", "t") != LUA_OK) lua_error(state);
  PushPatternLibrary(state);
  Push(state, source.with);
  lua_pushcfunction(state, [](lua_State* caller) {
    Of(caller).set_globals_ = true;
    lua_rawset(caller, 1);
    return 0;
  });
  PushMonitoringFunctions(state);
  lua_call(state, 6, 2);
  lua_pushcfunction(state, [](lua_State* caller) {
    return Guard(caller, [caller] {
      if (!Of(caller).emit) throw Error("only `each` and `map` can emit; this script must return its result");
      Of(caller).emit(caller);
      return 0;
    });
  });
  lua_newtable(state);
  for (size_t i = 0; i < source.bytecodes.size(); ++i) {
    const std::string& bytecode = source.bytecodes[i];
    if (luaL_loadbufferx(state, bytecode.data(), bytecode.size(), "=lua", "b") != LUA_OK) lua_error(state);
    for (const int argument : {1, 2, 3}) lua_pushvalue(state, argument);
    lua_call(state, 3, 1);
    lua_rawseti(state, -2, static_cast<lua_Integer>(i) + 1);
  }
  lua_rawsetp(state, LUA_REGISTRYINDEX, &kFunctions);
  lua_pushvalue(state, 1);
  lua_rawsetp(state, LUA_REGISTRYINDEX, &kGlobals);
  // What a script makes mostly dies with its row, and this collector frees it while it is still in the cache.
  lua_gc(state, LUA_GCGEN, 0, 0);
}

void Interpreter::ForgetGlobals(lua_State* state) {
  set_globals_ = false;
  luaL_checkstack(state, 4, nullptr);
  lua_rawgetp(state, LUA_REGISTRYINDEX, &kGlobals);
  for (lua_pushnil(state); lua_next(state, -2) != 0;) {
    lua_copy(state, -2, -1);
    lua_pushnil(state);
    lua_rawset(state, -4);
  }
  lua_pop(state, 1);
}

void* Interpreter::Allocate(void* self, void* memory, size_t old_bytes, size_t new_bytes) {
  Interpreter& interpreter = *static_cast<Interpreter*>(self);
  if (memory == nullptr) old_bytes = 0;
  if (new_bytes == 0) {
    interpreter.bytes_ -= old_bytes;
    interpreter.heap_.Free(memory, old_bytes);
    return nullptr;
  }
  const size_t bytes = interpreter.bytes_ - old_bytes + new_bytes;
  if (bytes > interpreter.allowed_) {
    const size_t more = bytes - interpreter.allowed_ + kChargeStep;
    // Lua collects its garbage and tries once more before it gives up.
    if (!interpreter.run_->budget().TryCharge(more)) return nullptr;
    interpreter.charged_ += more;
    interpreter.allowed_ += more;
  }
  void* grown = interpreter.heap_.Resize(memory, new_bytes);
  if (grown != nullptr) interpreter.bytes_ = bytes;
  return grown;
}

void Interpreter::Enter(Run& run) {
  run.AddListener(*this);
  run_ = &run;
  allowed_ = bytes_;
}

bool Interpreter::Leave() {
  run_->RemoveListener(*this);
  run_->budget().Refund(std::exchange(charged_, 0));
  run_ = nullptr;
  allowed_ = SIZE_MAX;
  emit = nullptr;
  return !failed_ && !interrupted_ && bytes_ <= kMostIdleBytes;
}

// A hook halves a script's speed, so there is none until now. It fails every instruction, so also the one after a
// `pcall`, and every call, as from a loop in C.
void Interpreter::OnStop() {
  interrupted_ = true;
  // Setting the hook walks the call frames, which the collector may be freeing.
  const auto held = heap_.Hold();
  lua_sethook(
      state_, [](lua_State* state, lua_Debug* /*where*/) { luaL_error(state, "stopped"); },
      LUA_MASKCOUNT | LUA_MASKCALL, 1);
}

int Interpreter::Guard(lua_State* state, absl::FunctionRef<int()> body) {
  try {
    return body();
  } catch (const std::exception&) {
    Of(state).cause_ = std::current_exception();
    Of(state).OnStop();
  }
  return luaL_error(state, "stopped");
}

void Interpreter::Protect(absl::FunctionRef<void(lua_State*)> body) {
  lua_settop(state_, 0);
  lua_pushcfunction(state_, [](lua_State* state) {
    return Guard(state, [state] {
      const auto& run = *static_cast<absl::FunctionRef<void(lua_State*)>*>(lua_touserdata(state, 1));
      if (lua_rawgetp(state, LUA_REGISTRYINDEX, &kFunctions) == LUA_TTABLE) {
        lua_rawgeti(state, 2, 1);
        lua_replace(state, 1);
        lua_rawgeti(state, 2, 2);
        lua_replace(state, 2);
      }
      run(state);
      return 0;
    });
  });
  lua_pushlightuserdata(state_, &body);
  const int status = lua_pcall(state_, 1, 0, 0);
  if (status == LUA_OK && cause_ == nullptr) return;
  failed_ = true;
  if (cause_ != nullptr) std::rethrow_exception(cause_);
  if (status == LUA_ERRMEM && run_ != nullptr) run_->budget().ThrowExhausted();
  size_t size = 0;
  const char* text = lua_type(state_, -1) == LUA_TSTRING ? lua_tolstring(state_, -1, &size) : nullptr;
  if (text == nullptr)
    throw Error(Cat("the script raised a ", luaL_typename(state_, -1), " as its error, and not a text"));
  throw Error(Printable({text, size}));
}

Script::Lease::Lease(Script& script, Run& run) : script_(script) {
  {
    const std::lock_guard lock(script.mutex_);
    if (!script.idle_.empty()) {
      interpreter_ = std::move(script.idle_.back());
      script.idle_.pop_back();
    }
  }
  if (interpreter_ == nullptr) interpreter_ = std::make_unique<Interpreter>(script.source_);
  interpreter_->Enter(run);
}

Script::Lease::~Lease() {
  if (!interpreter_->Leave()) return;
  const std::lock_guard lock(script_.mutex_);
  if (script_.idle_.size() < kMostIdleInterpreters) script_.idle_.push_back(std::move(interpreter_));
}

}  // namespace trident::lua
