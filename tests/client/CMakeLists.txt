drpc_test(
  client_test
  SOURCES client_test.cc formats_test.cc wire_test.cc
  LIBRARIES drpc::formats drpc::testing drpc::wire)
