#include "trident/text/left_out.h"

#include "trident/error.h"
#include "trident/lua.h"

namespace trident {

namespace {

[[noreturn]] void Refuse() { throw Error(LeftOut("Lua", "LUA")); }

}  // namespace

// NOLINTBEGIN(performance-unnecessary-value-param)
Function LuaFunction(std::string /*body*/, Value /*with*/) { Refuse(); }
Predicate LuaPredicate(std::string /*body*/, Value /*with*/) { Refuse(); }
Function LuaUpdate(std::string /*body*/, Value /*with*/) { Refuse(); }
Aggregator LuaAggregator(std::string /*init*/, std::string /*reduce*/, Value /*with*/) { Refuse(); }
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace trident
