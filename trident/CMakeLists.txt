find_package(simdjson REQUIRED)

drpc_library(
  trident
  data/content.cc
  data/json_reader.cc
  data/json_writer.cc
  data/memory.cc
  data/value.cc
  execution/engine.cc
  execution/pool.cc
  execution/timers.cc
  text/text.cc)
target_include_directories(drpc_trident PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(
  drpc_trident
  PUBLIC absl::any_invocable absl::status absl::statusor Threads::Threads
  PRIVATE absl::strings absl::time simdjson::simdjson)
