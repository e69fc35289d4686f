drpc_library(
  gateway
  gateway/access.cc
  gateway/admission.cc
  gateway/call_counts.cc
  gateway/call_history.cc
  gateway/call_meter.cc
  gateway/failure.cc
  gateway/gateway.cc
  gateway/routes.cc
  gateway/running_call.cc
  gateway/secret.cc
  gateway/turns.cc)
target_include_directories(drpc_gateway PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(drpc_gateway PUBLIC drpc::trident PRIVATE absl::cord absl::strings OpenSSL::Crypto)

drpc_library(grpc_door grpc/caller.cc)
if(DRPC_WITH_GRPC)
  target_sources(drpc_grpc_door PRIVATE grpc/call_stream.cc grpc/door.cc grpc/lane.cc grpc/unary_call.cc)
else()
  target_sources(drpc_grpc_door PRIVATE grpc/left_out.cc)
endif()
target_link_libraries(drpc_grpc_door PUBLIC drpc::gateway PRIVATE drpc::wire gRPC::grpc++_reflection)

find_package(Boost 1.74 REQUIRED)
drpc_library(tcp_doors tcp/connection.cc tcp/network.cc tcp/payload.cc tcp_doors.cc)
target_compile_definitions(drpc_tcp_doors PRIVATE BOOST_BEAST_USE_STD_STRING_VIEW)
target_include_directories(drpc_tcp_doors SYSTEM PRIVATE ${Boost_INCLUDE_DIRS})
target_link_libraries(drpc_tcp_doors PUBLIC drpc::gateway PRIVATE drpc::wire OpenSSL::SSL)
if(DRPC_WITH_HTTP)
  target_sources(drpc_tcp_doors PRIVATE http/browsers.cc http/call_route.cc http/door.cc http/health_route.cc
                                        http/message.cc http/parser.cc)
else()
  target_sources(drpc_tcp_doors PRIVATE http/left_out.cc)
endif()
if(DRPC_WITH_THRIFT)
  target_sources(drpc_tcp_doors PRIVATE thrift/call_door.cc thrift/invocations_door.cc thrift/polled_functions.cc
                                        thrift/session.cc)
  target_link_libraries(drpc_tcp_doors PRIVATE drpc::storm_protocol)
else()
  target_sources(drpc_tcp_doors PRIVATE thrift/left_out.cc)
endif()

drpc_library(
  workers
  programs/environment.cc
  programs/keeper.cc
  programs/output.cc
  programs/pinned_moment.cc
  programs/private_door.cc
  programs/process.cc
  programs/program_streams.cc
  programs/store_user.cc
  programs/supervisor.cc
  programs/workers.cc
  workers/nested_calls.cc
  workers/outside.cc
  workers/pool.cc
  workers/pool_recovery.cc
  workers/session.cc)
target_link_libraries(drpc_workers PRIVATE drpc::topology_file)
target_link_libraries(drpc_workers PUBLIC drpc::gateway drpc::protos PRIVATE drpc::grpc_door drpc::worker_protocol
                                                                             absl::flat_hash_map absl::strings)

drpc_library(
  server
  admin/service.cc
  admin/states.cc
  api/relay.cc
  console/invitations.cc
  console/service.cc
  console/top_entries.cc
  deployments/backup.cc
  data_dir.cc
  deployments/deployment.cc
  deployments/deployment_jobs.cc
  deployments/deployments.cc
  deployments/log.cc
  deployments/program_instance.cc
  deployments/storage.cc
  deployments/topology_instance.cc
  jobs/light_job.cc
  jobs/service.cc
  monitor/profile.cc
  monitor/service.cc
  monitor/survey.cc
  server.cc
  states/entries.cc
  states/open_states.cc
  states/stores.cc)
target_link_libraries(drpc_server PUBLIC drpc::gateway PRIVATE drpc::admin drpc::files drpc::grpc_door
                                                               drpc::file_connector drpc::rocks drpc::streams
                                                               drpc::tcp_doors drpc::topology_file drpc::workers
                                                               absl::strings absl::time spdlog::spdlog)

if(DRPC_WITH_HTTP)
  file(GLOB_RECURSE page_files CONFIGURE_DEPENDS console/page/*)
  add_custom_command(
    OUTPUT page_files.cc
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/console/page -DOUTPUT=page_files.cc
            -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${page_files} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake)

  target_sources(
    drpc_server
    PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_files.cc
            api/paths.cc
            api/requests.cc
            api/route.cc
            console/routes.cc
            http/push_route.cc
            http_routes.cc
            monitor/families.cc
            monitor/metrics_route.cc)

  # Only its headers are needed here, as it is loaded at the first scrape.
  pkg_check_modules(PROMETHEUS REQUIRED prometheus-cpp-core)
  string(REGEX MATCH "^[0-9]+\\.[0-9]+" prometheus_abi ${PROMETHEUS_VERSION})
  drpc_loads(libprometheus-cpp-core${prometheus_abi})
  target_include_directories(drpc_server SYSTEM PRIVATE ${PROMETHEUS_INCLUDE_DIRS})
  set_source_files_properties(
    monitor/metrics_route.cc PROPERTIES COMPILE_DEFINITIONS
                                        DRPC_PROMETHEUS_LIBRARY="libprometheus-cpp-core.so.${prometheus_abi}")
endif()

add_library(server_settings STATIC program/access_file.cc program/config.cc program/log.cc program/settings.cc
                                   program/storm_acl.cc program/storm_config.cc)
target_link_libraries(server_settings PUBLIC drpc::flags drpc::server drpc::yaml_file absl::failure_signal_handler gRPC::gpr spdlog::spdlog)
drpc_own_code(server_settings)

drpc_program(drpc-server SOURCES program/main.cc LIBRARIES server_settings)
drpc_compact(drpc-server)
# A port that is left out is closed by default.
set_property(
  SOURCE program/main.cc
  PROPERTY COMPILE_DEFINITIONS
           DRPC_GRPC_PORT=$<IF:$<BOOL:${DRPC_WITH_GRPC}>,3770,-1>
           DRPC_THRIFT_PORT=$<IF:$<BOOL:${DRPC_WITH_THRIFT}>,3772,-1>
           DRPC_HTTP_PORT=$<IF:$<BOOL:${DRPC_WITH_HTTP}>,3774,-1>)

add_library(drpc_testing INTERFACE)
add_library(drpc::testing ALIAS drpc_testing)
set_target_properties(drpc_testing PROPERTIES EXPORT_NAME testing)
target_link_libraries(drpc_testing INTERFACE drpc::client drpc::server)
