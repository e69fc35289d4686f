drpc_test_library(door_callers SOURCES callers.cc LIBRARIES drpc::storm_protocol drpc::testing)
drpc_test(doors_test SOURCES connections_test.cc http_test.cc invocations_test.cc thrift_test.cc LIBRARIES door_callers)
