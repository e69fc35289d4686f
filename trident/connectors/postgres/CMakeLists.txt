drpc_part(POSTGRES postgres_store left_out.cc)
if(NOT DRPC_WITH_POSTGRES)
  return()
endif()

drpc_library(postgres_store store.cc)
target_link_libraries(drpc_postgres_store PUBLIC drpc::trident PRIVATE drpc::libpq)
