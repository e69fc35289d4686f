drpc_test(deploying_test SOURCES access_test.cc admin_test.cc LIBRARIES drpc::admin drpc::testing)
