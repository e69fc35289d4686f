drpc_test(
  integration_test
  SOURCES grpc_door_test.cc killed_server_test.cc outside_project/outside_test.cc server_test.cc
  LIBRARIES drpc::protos drpc::testing)
add_dependencies(integration_test drpc-server)

# A whole build uses none of these; the target is how clang-tidy knows their flags.
file(GLOB_RECURSE left_out CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/client/left_out.cc
     ${PROJECT_SOURCE_DIR}/drpc-server/left_out.cc ${PROJECT_SOURCE_DIR}/trident/left_out.cc)
add_library(left_out OBJECT EXCLUDE_FROM_ALL ${left_out})
target_link_libraries(left_out PRIVATE drpc::gateway drpc::wire)
drpc_own_code(left_out)
