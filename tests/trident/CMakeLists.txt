drpc_test(trident-test SOURCES conformance_test.cc support.cc LIBRARIES drpc::lua drpc::topology_file)
