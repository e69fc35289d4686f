drpc_test(
  streams-test
  SOURCES crash_test.cc format_test.cc restart_test.cc rig.cc runner_test.cc store_test.cc windows_test.cc
  LIBRARIES trident_test_support drpc::rocks)
