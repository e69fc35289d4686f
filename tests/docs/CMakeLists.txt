find_package(Python3 REQUIRED)

# The pages under docs/ whose snippets run as tests. extract.py says how to write them.
set(pages cpp-api cpp-streams from-storm jobs monitoring shared-stores streams topology-files)

foreach(page IN LISTS pages)
  set(markdown ${PROJECT_SOURCE_DIR}/docs/${page}.md)
  add_custom_command(
    OUTPUT ${page}.cc
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/extract.py ${markdown} ${page}.cc
    DEPENDS extract.py ${markdown})
  list(APPEND snippets ${page}.cc)
endforeach()

drpc_test(docs-test SOURCES examples_test.cc snippet.cc ${snippets} LIBRARIES drpc::redis_store drpc::testing trident_test_support)
