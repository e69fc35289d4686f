// The functions `counter`, `request_id` and `traceparent`.
#include "trident/lua/interpreter.h"
#include "trident/lua/libraries.h"
#include "trident/metrics/meters.h"
#include "trident/trace.h"

namespace trident::lua {
namespace {

int AddToCounter(lua_State* state) {
  const std::string_view name = TextAt(state, 1);
  const lua_Integer amount = luaL_optinteger(state, 2, 1);
  luaL_argcheck(state, amount >= 0, 2, "a counter only grows");
  return Interpreter::Guard(state, [&] {
    Interpreter& interpreter = Interpreter::Of(state);
    if (const auto known = interpreter.counters.find(name); known != interpreter.counters.end()) {
      known->second.Add(amount);
      return 0;
    }
    const Counter counter = interpreter.run().program().meters->CounterNamed(name);
    counter.Add(amount);
    if (interpreter.counters.size() < Counter::kMostNames) interpreter.counters.emplace(name, counter);
    return 0;
  });
}

// Gives nil for an empty text.
int Return(lua_State* state, const std::string& text) {
  lua_pushstring(state, text.empty() ? nullptr : text.c_str());
  return 1;
}

}  // namespace

void PushMonitoringFunctions(lua_State* state) {
  lua_pushcfunction(state, AddToCounter);
  lua_pushcfunction(state,
                    [](lua_State* caller) { return Return(caller, FormatRequestId(CurrentTrace().request_id)); });
  lua_pushcfunction(state, [](lua_State* caller) { return Return(caller, TraceparentOf(CurrentTrace())); });
}

}  // namespace trident::lua
