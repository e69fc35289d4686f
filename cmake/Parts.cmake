# The parts that a build can leave out. Each is swapped at link time for a left_out.cc that has the same entry points
# and says what is missing, so no other file is compiled differently.

option(DRPC_MINIMAL "Leave out every part that is not asked for, so that only drpc::trident is built" OFF)

function(drpc_option name help)
  if(DRPC_MINIMAL)
    option(DRPC_WITH_${name} "${help}" OFF)
  else()
    option(DRPC_WITH_${name} "${help}" ON)
  endif()
  if(NOT DRPC_WITH_${name} AND (DRPC_TESTS OR DRPC_BENCHMARKS))
    message(FATAL_ERROR "The tests and benchmarks need every part, but DRPC_WITH_${name} is off")
  endif()
endfunction()

drpc_option(SERVER "The two programs, and the server and client libraries (gRPC)")
drpc_option(TOPOLOGY_FILES "The reader of topology files (yaml-cpp); the server always has it")
drpc_option(LUA "Steps in Lua")
drpc_option(FILES "The file source, and the file and stdout sinks")
drpc_option(SQL "The sql source and sink (SQLite, libpq)")
drpc_option(KAFKA "The Kafka source and sink (librdkafka)")
drpc_option(ROCKS "The embedded store of durable state (RocksDB)")
drpc_option(REDIS "The Redis store (hiredis)")
drpc_option(POSTGRES "The PostgreSQL store (libpq)")
drpc_option(GRPC "The server's gRPC port")
drpc_option(THRIFT "The server's Thrift and invocations ports")
drpc_option(HTTP "The server's HTTP port")

if(DRPC_WITH_SERVER)
  set(DRPC_WITH_TOPOLOGY_FILES ON)
endif()

# drpc_part(OPTION LIBRARY SOURCE...) makes the library of these sources if DRPC_WITH_<OPTION> is off.
function(drpc_part option library)
  if(NOT DRPC_WITH_${option})
    drpc_library(${library} ${ARGN})
    target_link_libraries(drpc_${library} PUBLIC drpc::trident)
    set_target_properties(drpc_${library} PROPERTIES DRPC_LEFT_OUT TRUE)
  endif()
endfunction()

# drpc_loads(PACKAGE...) names the Debian packages of libraries that are loaded on first use, which no tool can see.
function(drpc_loads)
  set_property(GLOBAL APPEND PROPERTY DRPC_LOADED_PACKAGES ${ARGN})
endfunction()
