# How every library, program and test of the project is compiled.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(spdlog REQUIRED)

include(${CMAKE_CURRENT_LIST_DIR}/Precompiled.cmake)

# Our own code is held to the warnings; generated code is not. Private headers are included by their path from the root.
function(drpc_own_code target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                                           $<$<BOOL:${DRPC_WERROR}>:-Werror>)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  drpc_precompile(${target})
endfunction()

# drpc_library(NAME SOURCE...) makes the static library drpc_NAME, known as drpc::NAME.
function(drpc_library name)
  add_library(drpc_${name} STATIC ${ARGN})
  add_library(drpc::${name} ALIAS drpc_${name})
  set_target_properties(drpc_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(drpc_${name} PUBLIC cxx_std_20)
  drpc_own_code(drpc_${name})
endfunction()

# drpc_program(NAME SOURCES ... LIBRARIES ...)
function(drpc_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES})
  drpc_own_code(${name})
endfunction()

# drpc_test(NAME SOURCES ... LIBRARIES ...) makes a GoogleTest program, in which DRPC_SOURCE_DIR and DRPC_BIN_DIR are
# set in the environment, so that no compile depends on where the checkout is.
function(drpc_test name)
  drpc_program(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE GTest::gmock GTest::gtest_main)
  target_compile_options(${name} PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 ENVIRONMENT
                       "DRPC_SOURCE_DIR=${PROJECT_SOURCE_DIR};DRPC_BIN_DIR=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
endfunction()

# drpc_compact(PROGRAM) is for those that users run. Without unused code, and with packed relocations, a server that is
# idle holds a sixth less memory. Debian's mold packs them in a way that glibc refuses.
function(drpc_compact program)
  target_link_options(${program} PRIVATE -fuse-ld=bfd LINKER:--gc-sections,-z,pack-relative-relocs)
endfunction()
