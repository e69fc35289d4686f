set(protos drpc/v1/admin drpc/v1/drpc drpc/v1/worker grpc/health/v1/health)

foreach(proto IN LISTS protos)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${proto})
  add_custom_command(
    OUTPUT ${stem}.pb.cc ${stem}.pb.h ${stem}.grpc.pb.cc ${stem}.grpc.pb.h
    COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=. --grpc_out=.
            --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> ${proto}.proto
    DEPENDS ${proto}.proto)
  list(APPEND generated ${stem}.pb.cc ${stem}.grpc.pb.cc)
endforeach()

add_library(drpc_protos STATIC ${generated})
add_library(drpc::protos ALIAS drpc_protos)
set_target_properties(drpc_protos PROPERTIES EXPORT_NAME protos)
target_include_directories(drpc_protos SYSTEM PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_link_libraries(drpc_protos PUBLIC gRPC::grpc++ protobuf::libprotobuf)
