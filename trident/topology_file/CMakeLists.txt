find_package(yaml-cpp REQUIRED)

drpc_library(
  topology_file
  arguments.cc
  connectors.cc
  document.cc
  file_connector.cc
  file_context.cc
  functions.cc
  jobs.cc
  kafka_connector.cc
  options.cc
  schema.cc
  settings.cc
  shape.cc
  shared_stores.cc
  sql_connector.cc
  step_shapes.cc
  steps.cc
  topology_file.cc)
target_link_libraries(drpc_topology_file PUBLIC drpc::trident PRIVATE absl::strings yaml-cpp)
target_link_libraries(drpc_topology_file PRIVATE drpc::file_connector drpc::kafka_connector drpc::lua drpc::sql_connector)
target_link_libraries(drpc_topology_file PRIVATE drpc::postgres_store drpc::redis_store)
