drpc_test_library(
  fuzz_parsers
  SOURCES input.cc parsers.cc settings.cc stores.cc
  LIBRARIES door_callers drpc::redis_store drpc::sql_connector drpc::wire server_settings trident_test_support)
drpc_test(fuzz-test SOURCES mutation_test.cc LIBRARIES fuzz_parsers)

# Only Clang has libFuzzer, so scripts/sanitize alone links this.
drpc_test_library(fuzz_entry SOURCES fuzzer.cc LIBRARIES fuzz_parsers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_executable(fuzzer EXCLUDE_FROM_ALL $<TARGET_OBJECTS:fuzz_entry>)
  target_link_libraries(fuzzer PRIVATE fuzz_parsers -fsanitize=fuzzer)
endif()
