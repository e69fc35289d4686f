add_executable(word-count main.cc)
target_link_libraries(word-count PRIVATE drpc::client drpc::server)

add_test(NAME example-word-count COMMAND word-count)
set_tests_properties(example-word-count PROPERTIES PASS_REGULAR_EXPRESSION "china!\n\\[\\[5]]\n")
