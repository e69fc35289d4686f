drpc_part(LUA lua left_out.cc)
if(NOT DRPC_WITH_LUA)
  return()
endif()

# The C build of Lua would skip destructors when a script fails.
pkg_check_modules(LUA REQUIRED IMPORTED_TARGET lua5.4-c++)

drpc_library(lua compile.cc heap.cc interpreter.cc matcher.cc monitoring.cc patterns.cc steps.cc strings.cc tables.cc values.cc)
target_link_libraries(drpc_lua PUBLIC drpc::trident PRIVATE absl::strings PkgConfig::LUA PkgConfig::RE2)
