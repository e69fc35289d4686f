# System headers are parsed once, in three sets, rather than for each source.

set(drpc_standard_headers
    algorithm array atomic chrono cmath condition_variable deque filesystem functional future list map memory mutex
    numeric optional set span string string_view thread unordered_map variant vector absl/functional/any_invocable.h
    absl/status/status.h absl/status/statusor.h absl/strings/str_cat.h)
set(drpc_grpc_headers
    google/protobuf/generated_message_reflection.h google/protobuf/map_field_inl.h google/protobuf/message.h
    grpcpp/generic/async_generic_service.h grpcpp/grpcpp.h grpcpp/impl/codegen/proto_utils.h
    grpcpp/support/async_stream.h grpcpp/support/async_unary_call.h grpcpp/support/method_handler.h
    grpcpp/support/sync_stream.h)
set(drpc_test_headers gmock/gmock.h fstream random)

# drpc_precompile(TARGET) gives the target the set that suits what it links, once all of that is known.
function(drpc_precompile target)
  cmake_language(EVAL CODE "cmake_language(DEFER DIRECTORY [[${PROJECT_SOURCE_DIR}]] CALL drpc_pick_headers ${target})")
endfunction()

# The compiler takes a set only if its flags are the target's, so tests have theirs unoptimised, and all have the
# -pthread that some libraries bring.
function(drpc_pick_headers target)
  get_target_property(linked ${target} LINK_LIBRARIES)
  if(linked MATCHES "GTest::")
    set(kind test)
  elseif(linked MATCHES "gRPC::|protos|drpc::(admin|grpc_door|wire|worker_protocol)")
    set(kind grpc)
  else()
    set(kind standard)
  endif()

  set(holder drpc_precompiled_${kind})
  if(NOT TARGET ${holder})
    set(headers ${drpc_standard_headers} ${drpc_${kind}_headers})
    list(TRANSFORM headers REPLACE ".+" "<\\0>")
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cc CONTENT "")
    add_library(${holder} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/precompiled.cc)
    target_precompile_headers(${holder} PRIVATE ${headers})
    target_compile_options(${holder} PRIVATE -pthread $<$<STREQUAL:${kind},test>:-O0>)
    target_link_libraries(${holder} PRIVATE absl::strings $<$<STREQUAL:${kind},grpc>:gRPC::grpc++>
                                            $<$<STREQUAL:${kind},test>:GTest::gmock>)
  endif()
  target_compile_options(${target} PRIVATE -pthread)
  target_precompile_headers(${target} REUSE_FROM ${holder})
endfunction()
