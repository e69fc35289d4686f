pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)

drpc_test_library(trident_test_support SOURCES map_storage.cc model.cc stated_answers.cc support.cc
                  LIBRARIES drpc::lua drpc::topology_file PkgConfig::RE2)

drpc_test(
  trident-test
  SOURCES api_test.cc cases_test.cc conformance_test.cc execution_test.cc pipelines_test.cc properties_test.cc
          data_test.cc grouping_test.cc json_writer_test.cc key_table_test.cc linear_test.cc
          lua_libraries_test.cc mixed_calls_test.cc topology_file_test.cc
  LIBRARIES trident_test_support)
target_include_directories(trident-test SYSTEM PRIVATE ${LUA_INCLUDE_DIRS})

drpc_test(functions-test SOURCES functions_test.cc lua_formulas_test.cc one_step.cc LIBRARIES trident_test_support)

drpc_test(pool-test SOURCES pool_test.cc LIBRARIES drpc::trident)
drpc_test(spill-test SOURCES spill_test.cc LIBRARIES drpc::trident)
