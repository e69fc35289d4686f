find_package(CLI11 REQUIRED)
pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET GLOBAL libarchive)

drpc_library(files files/file.cc)
target_link_libraries(drpc_files PUBLIC drpc::trident PRIVATE absl::strings)

drpc_library(yaml_file files/yaml_file.cc)
target_link_libraries(drpc_yaml_file PUBLIC drpc::topology_file PRIVATE drpc::files)

drpc_library(wire wire/defaults.cc wire/endpoint.cc wire/messages.cc wire/names.cc wire/pem.cc wire/reports.cc wire/resolve.cc wire/rows.cc)
target_include_directories(drpc_wire PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(drpc_wire PUBLIC drpc::protos drpc::trident absl::synchronization PRIVATE drpc::files OpenSSL::SSL)

drpc_library(client library/client.cc library/link.cc library/loop.cc library/router.cc library/router_failover.cc library/servers.cc)
target_include_directories(drpc_client PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(drpc_client PUBLIC drpc::trident PRIVATE drpc::wire absl::flat_hash_map)

drpc_library(worker_protocol worker/exchange.cc worker/protocol.cc worker/state_wire.cc)
target_link_libraries(drpc_worker_protocol PUBLIC drpc::wire PRIVATE absl::strings)

drpc_library(worker worker/attachment.cc worker/deployed.cc worker/remote_moment.cc worker/remote_store.cc worker/serve.cc worker/targets.cc worker/worker.cc)
target_include_directories(drpc_worker PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(drpc_worker PUBLIC drpc::trident PRIVATE drpc::streams drpc::worker_protocol)

drpc_library(streams streams/streams.cc)
if(DRPC_WITH_FILES)
  target_sources(drpc_streams PRIVATE streams/dead_letters.cc)
else()
  target_sources(drpc_streams PRIVATE streams/left_out.cc)
endif()
target_link_libraries(drpc_streams PUBLIC drpc::protos drpc::trident PRIVATE drpc::file_connector absl::strings absl::time)

drpc_library(admin admin/admin.cc admin/archive.cc admin/bundle.cc admin/invite.cc admin/jobs.cc admin/jobs_messages.cc
             admin/monitor.cc admin/target.cc)
target_link_libraries(drpc_admin PUBLIC drpc::wire PRIVATE drpc::files drpc::topology_file absl::time PkgConfig::ARCHIVE)

drpc_library(flags flags/command_line.cc flags/completion.cc flags/setter.cc)
target_link_libraries(drpc_flags PUBLIC drpc::files PRIVATE absl::strings CLI11::CLI11)
set_source_files_properties(flags/command_line.cc PROPERTIES COMPILE_DEFINITIONS DRPC_VERSION="${PROJECT_VERSION}")

drpc_library(formats command/formats.cc)
target_link_libraries(drpc_formats PUBLIC drpc::file_connector)

drpc_program(
  drpc
  SOURCES command/admin_flags.cc
          command/bench.cc
          command/call_flags.cc
          command/console.cc
          command/deploy.cc
          command/deployments.cc
          command/examples.cc
          command/execute.cc
          command/explain.cc
          command/init.cc
          command/job.cc
          command/job_here.cc
          command/job_report.cc
          command/main.cc
          command/output.cc
          command/profile.cc
          command/push.cc
          command/run.cc
          command/server_flags.cc
          command/state.cc
          command/topology_flags.cc
          command/watch.cc
  LIBRARIES drpc::admin drpc::client drpc::file_connector drpc::flags drpc::formats drpc::rocks
            drpc::topology_file drpc::wire drpc::yaml_file absl::str_format)
drpc_compact(drpc)
