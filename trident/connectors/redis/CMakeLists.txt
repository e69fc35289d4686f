drpc_part(REDIS redis_store left_out.cc)
if(NOT DRPC_WITH_REDIS)
  return()
endif()

find_library(HIREDIS_ARCHIVE libhiredis.a REQUIRED)
drpc_library(redis_store connection.cc store.cc url.cc)
target_link_libraries(drpc_redis_store PUBLIC drpc::trident PRIVATE ${HIREDIS_ARCHIVE} absl::strings)
