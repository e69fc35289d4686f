find_package(hwy REQUIRED)
find_package(ICU REQUIRED COMPONENTS uc)
find_package(simdjson REQUIRED)
pkg_check_modules(RE2 REQUIRED IMPORTED_TARGET re2)

# The core is every source but those of the parts that a build can leave out.
file(GLOB_RECURSE core CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
list(FILTER core EXCLUDE REGEX "^(connectors|lua|topology_file)/")
drpc_library(trident ${core})
target_include_directories(drpc_trident PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(
  drpc_trident
  PUBLIC absl::any_invocable absl::status absl::statusor Threads::Threads
  PRIVATE absl::cord absl::flat_hash_map absl::hash absl::strings absl::time hwy::hwy ICU::uc PkgConfig::RE2
          simdjson::simdjson spdlog::spdlog)

if(DRPC_WITH_FILES OR DRPC_WITH_KAFKA OR DRPC_WITH_TOPOLOGY_FILES)
  add_subdirectory(connectors/files)
endif()
if(DRPC_WITH_SQL OR DRPC_WITH_POSTGRES)
  add_subdirectory(connectors/libpq)
endif()
add_subdirectory(connectors/postgres)
add_subdirectory(connectors/redis)
add_subdirectory(connectors/rocks)
add_subdirectory(connectors/kafka)
add_subdirectory(connectors/sql)
add_subdirectory(lua)
if(DRPC_WITH_TOPOLOGY_FILES)
  add_subdirectory(topology_file)
endif()
