# These use none of the project's code, so that they stand for any gRPC server and caller. They link gRPC as it does.

add_custom_command(
  OUTPUT echo.pb.cc echo.pb.h echo.grpc.pb.cc echo.grpc.pb.h
  COMMAND protobuf::protoc -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=. --grpc_out=.
          --plugin=protoc-gen-grpc=$<TARGET_FILE:gRPC::grpc_cpp_plugin> echo.proto
  DEPENDS echo.proto)
add_library(bench_echo_protos STATIC echo.pb.cc echo.grpc.pb.cc)
target_include_directories(bench_echo_protos PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(bench_echo_protos PUBLIC gRPC::grpc++ protobuf::libprotobuf)

drpc_program(bench-grpc-echo SOURCES echo.cc LIBRARIES bench_echo_protos)
drpc_program(bench-grpc-caller SOURCES caller.cc LIBRARIES bench_echo_protos)
