find_package(ZLIB REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

# The formats are also those of pushed rows and printed tables, so they stay when files are left out.
drpc_library(
  file_connector
  byte_stream.cc
  cells.cc
  codecs.cc
  encoder.cc
  file.cc
  format_names.cc
  header.cc
  layout.cc
  parse_cells.cc
  parse_json.cc
  piece.cc
  reader.cc
  scan.cc
  table_writer.cc
  text_rows.cc)
if(DRPC_WITH_FILES)
  target_sources(
    drpc_file_connector
    PRIVATE appending_target.cc
            batches.cc
            direct_target.cc
            input.cc
            listed_files.cc
            parts.cc
            replacing_target.cc
            rotation.cc
            sink.cc
            source.cc
            tracked_files.cc
            tracker.cc
            watcher.cc)
else()
  target_sources(drpc_file_connector PRIVATE left_out.cc)
endif()
target_link_libraries(
  drpc_file_connector
  PUBLIC drpc::trident
  PRIVATE absl::flat_hash_map absl::flat_hash_set absl::str_format absl::strings hwy::hwy ICU::uc PkgConfig::ZSTD
          ZLIB::ZLIB)
