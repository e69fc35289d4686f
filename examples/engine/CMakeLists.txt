add_executable(engine main.cc)
target_link_libraries(engine PRIVATE drpc::trident)

add_test(NAME example-engine COMMAND engine)
set_tests_properties(example-engine PROPERTIES PASS_REGULAR_EXPRESSION "^\\[\\[2]]\n$")
