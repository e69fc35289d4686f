// Steps written in Lua 5.4. Link drpc::lua. docs/topology-files.md says what a script may use.
#pragma once

#include <string>

#include "trident/aggregator.h"
#include "trident/function.h"

namespace trident {

// Each script is a function body whose parameters are the step's `in` fields, and which reads `with` as a table.
Function LuaFunction(std::string body, Value with = {});
Predicate LuaPredicate(std::string body, Value with = {});
// For Stream::StateUpdate; it also has the parameter `value`.
Function LuaUpdate(std::string body, Value with = {});
// Both return `acc`, which `reduce` also has as a parameter.
Aggregator LuaAggregator(std::string init, std::string reduce, Value with = {});

}  // namespace trident
