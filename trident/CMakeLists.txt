find_package(hwy REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(simdjson REQUIRED)
find_package(yaml-cpp REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)
# The C build of Lua would skip destructors when a script fails.
pkg_check_modules(LUA REQUIRED IMPORTED_TARGET lua5.4-c++)

drpc_library(
  trident
  api/compile.cc
  api/compiled.cc
  api/compiled_streams.cc
  api/services.cc
  api/stream.cc
  api/topology.cc
  data/codec.cc
  data/content.cc
  data/dense_index.cc
  data/hash.cc
  data/json_reader.cc
  data/json_writer.cc
  data/key_table.cc
  data/keys.cc
  data/memory.cc
  data/output.cc
  data/pages.cc
  data/radix_sort.cc
  data/rows.cc
  data/table.cc
  data/value.cc
  execution/engine.cc
  execution/lane.cc
  execution/pool.cc
  execution/run.cc
  execution/run_pool.cc
  execution/run_schedule.cc
  execution/timers.cc
  functions/collections.cc
  functions/constant.cc
  functions/conversions.cc
  functions/counting.cc
  functions/explode.cc
  functions/extremes.cc
  functions/filters.cc
  functions/json.cc
  functions/pattern.cc
  functions/percentile.cc
  functions/relay.cc
  functions/select.cc
  functions/separators.cc
  functions/split.cc
  functions/text.cc
  jobs/attempt.cc
  jobs/cron.cc
  jobs/history.cc
  jobs/items.cc
  jobs/job_plan.cc
  jobs/leftovers.cc
  jobs/runs.cc
  jobs/snapshots.cc
  jobs/starts.cc
  jobs/step_compiler.cc
  linear/builder.cc
  operators/aggregate.cc
  operators/async.cc
  operators/buffer.cc
  operators/call.cc
  operators/collect.cc
  operators/each.cc
  operators/groups.cc
  operators/input.cc
  operators/join.cc
  operators/merge.cc
  operators/multi_reduce.cc
  operators/ordering.cc
  operators/peek.cc
  operators/persistent_aggregate.cc
  operators/reply.cc
  operators/sink.cc
  operators/sort.cc
  operators/source.cc
  operators/state_clear.cc
  operators/state_put.cc
  operators/state_read.cc
  operators/state_update.cc
  operators/state_write.cc
  operators/static_state.cc
  own/codec.cc
  own/feeder.cc
  own/map_entry.cc
  own/map_state.cc
  own/map_update.cc
  own/partition_persist.cc
  own/polled_source.cc
  own/row_batch.cc
  own/staging.cc
  plan/binding.cc
  plan/explain.cc
  plan/fuse.cc
  plan/graph.cc
  spill/join_detour.cc
  spill/partitions.cc
  spill/sorted_runs.cc
  spill/spilled_groups.cc
  spill/spilled_join.cc
  spill/spool.cc
  state/catalog.cc
  state/copy.cc
  state/disk_format.cc
  state/journal.cc
  state/layer.cc
  state/local_store.cc
  state/locks.cc
  state/spec.cc
  state/store.cc
  state/transaction.cc
  state/view.cc
  storm/builder.cc
  storm/cluster.cc
  storm/task.cc
  storm/trees.cc
  storm/wiring.cc
  streams/bad_rows.cc
  streams/log_sink.cc
  streams/outputs.cc
  streams/pipeline.cc
  streams/pipeline_commit.cc
  streams/positions.cc
  streams/push.cc
  streams/record.cc
  streams/runner.cc
  streams/sources.cc
  streams/state_source.cc
  streams/stream_plan.cc
  text/log.cc
  text/message.cc
  text/text.cc
  windows/close.cc
  windows/combine.cc
  windows/members.cc
  windows/panes.cc
  windows/publish.cc
  windows/times.cc
  windows/window.cc)
target_include_directories(drpc_trident PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(
  drpc_trident
  PUBLIC absl::any_invocable absl::status absl::statusor Threads::Threads
  PRIVATE absl::flat_hash_map absl::hash absl::strings absl::time hwy::hwy ICU::uc PkgConfig::RE2
          simdjson::simdjson spdlog::spdlog)

add_subdirectory(connectors/files)
add_subdirectory(connectors/sql)

drpc_library(lua lua/compile.cc lua/heap.cc lua/interpreter.cc lua/matcher.cc lua/patterns.cc lua/steps.cc
             lua/strings.cc lua/tables.cc lua/values.cc)
target_link_libraries(drpc_lua PUBLIC drpc::trident PRIVATE absl::strings PkgConfig::LUA PkgConfig::RE2)

# RocksDB is linked statically, as loading it would slow every start, and most never use it.
find_library(ROCKSDB_ARCHIVE librocksdb.a REQUIRED)
drpc_library(rocks connectors/rocks/rocks.cc)
target_link_libraries(drpc_rocks PUBLIC drpc::trident PRIVATE ${ROCKSDB_ARCHIVE} absl::time bz2 lz4 snappy z zstd)

drpc_library(topology_file topology_file/arguments.cc topology_file/connectors.cc topology_file/document.cc topology_file/options.cc topology_file/functions.cc
             topology_file/file_connector.cc topology_file/jobs.cc
             topology_file/settings.cc topology_file/sql_connector.cc topology_file/steps.cc topology_file/topology_file.cc)
target_link_libraries(drpc_topology_file PUBLIC drpc::trident PRIVATE drpc::file_connector drpc::lua drpc::sql_connector yaml-cpp)
