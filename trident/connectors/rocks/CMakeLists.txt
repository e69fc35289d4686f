drpc_part(ROCKS rocks left_out.cc)
if(NOT DRPC_WITH_ROCKS)
  return()
endif()

# RocksDB is linked statically, as loading it would slow every start, and most never use it.
find_library(ROCKSDB_ARCHIVE librocksdb.a REQUIRED)
drpc_library(rocks rocks.cc)
target_link_libraries(drpc_rocks PUBLIC drpc::trident PRIVATE ${ROCKSDB_ARCHIVE} absl::time bz2 lz4 snappy z zstd)
