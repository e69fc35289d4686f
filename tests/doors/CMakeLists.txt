drpc_test(
  doors_test
  SOURCES callers.cc connections_test.cc http_test.cc invocations_test.cc thrift_test.cc
  LIBRARIES drpc::storm_protocol drpc::testing)
