drpc_test(
  integration_test
  SOURCES grpc_door_test.cc killed_server_test.cc outside_project/outside_test.cc server_test.cc
  LIBRARIES drpc::protos drpc::testing)
add_dependencies(integration_test drpc-server)
