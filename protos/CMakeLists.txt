set(protos drpc/storage/deployment drpc/v1/admin drpc/v1/console drpc/v1/drpc drpc/v1/jobs drpc/v1/monitor
           drpc/v1/worker drpc/v1/worker_state grpc/health/v1/health)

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
drpc_precompile(drpc_protos)

if(NOT DRPC_WITH_THRIFT)
  return()
endif()

pkg_check_modules(Thrift REQUIRED IMPORTED_TARGET thrift)
find_program(THRIFT_COMPILER thrift REQUIRED)
set(stems storm/drpc_types storm/DistributedRPC storm/DistributedRPCInvocations)
list(TRANSFORM stems APPEND .cpp OUTPUT_VARIABLE storm_sources)
list(TRANSFORM stems APPEND .h OUTPUT_VARIABLE storm_headers)
add_custom_command(
  OUTPUT ${storm_sources} ${storm_headers}
  COMMAND ${THRIFT_COMPILER} --gen cpp:no_skeleton -out storm ${CMAKE_CURRENT_SOURCE_DIR}/storm/drpc.thrift
  DEPENDS storm/drpc.thrift)

add_library(drpc_storm_protocol STATIC ${storm_sources})
add_library(drpc::storm_protocol ALIAS drpc_storm_protocol)
set_target_properties(drpc_storm_protocol PROPERTIES EXPORT_NAME storm_protocol)
target_include_directories(drpc_storm_protocol SYSTEM PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}>)
target_link_libraries(drpc_storm_protocol PUBLIC PkgConfig::Thrift)
# Thrift's headers cast a caller's byte to an enum before they check it, and add to a null pointer.
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=[a-z,]*undefined")
  target_compile_options(drpc_storm_protocol PUBLIC -fno-sanitize=enum,pointer-overflow)
endif()
