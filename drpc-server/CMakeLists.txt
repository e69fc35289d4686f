drpc_library(gateway gateway/admission.cc gateway/failure.cc gateway/gateway.cc gateway/running_call.cc)
target_include_directories(drpc_gateway PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(drpc_gateway PUBLIC drpc::trident PRIVATE absl::cord absl::strings)

drpc_library(grpc_door grpc/call_stream.cc grpc/door.cc grpc/lane.cc grpc/unary_call.cc)
target_link_libraries(drpc_grpc_door PUBLIC drpc::gateway PRIVATE drpc::wire gRPC::grpc++_reflection)
