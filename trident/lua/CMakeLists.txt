drpc_part(LUA lua left_out.cc)
if(NOT DRPC_WITH_LUA)
  return()
endif()

# The C build of Lua would skip destructors when a script fails. Linked statically, it takes a fifth less time a row.
pkg_check_modules(LUA REQUIRED lua5.4-c++)
find_library(LUA_ARCHIVE liblua5.4-c++.a REQUIRED)

drpc_library(
  lua
  aggregator.cc
  calculator.cc
  compile.cc
  formula.cc
  heap.cc
  interpreter.cc
  matcher.cc
  monitoring.cc
  patterns.cc
  steps.cc
  strings.cc
  tables.cc
  values.cc)
target_include_directories(drpc_lua SYSTEM PRIVATE ${LUA_INCLUDE_DIRS})
target_link_libraries(drpc_lua PUBLIC drpc::trident PRIVATE absl::strings ${LUA_ARCHIVE} PkgConfig::RE2)
