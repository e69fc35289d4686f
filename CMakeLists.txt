cmake_minimum_required(VERSION 3.25)
project(drpc VERSION 0.1.0 LANGUAGES C CXX)

option(DRPC_TESTS "Build the tests and the examples" OFF)
option(DRPC_BENCHMARKS "Build the benchmark programs" OFF)
option(DRPC_WERROR "Treat warnings as errors" OFF)

include(GNUInstallDirs)
include(cmake/Targets.cmake)
include(cmake/Grpc.cmake)

add_subdirectory(trident)
add_subdirectory(protos)
add_subdirectory(client)
add_subdirectory(drpc-server)
include(cmake/Install.cmake)

if(DRPC_TESTS)
  find_package(GTest REQUIRED)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()

if(DRPC_BENCHMARKS)
  add_subdirectory(bench)
endif()
