add_executable(reach main.cc)
target_link_libraries(reach PRIVATE drpc::trident)

add_test(NAME example-reach COMMAND reach example.com/news)
set_tests_properties(example-reach PROPERTIES PASS_REGULAR_EXPRESSION "^\\[\\[5]]\n$")
