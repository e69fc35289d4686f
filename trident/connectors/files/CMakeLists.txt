find_package(ZLIB REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

drpc_library(
  file_connector
  appending_target.cc
  batches.cc
  byte_stream.cc
  cells.cc
  codecs.cc
  encoder.cc
  file.cc
  format_names.cc
  header.cc
  input.cc
  json_shape.cc
  layout.cc
  listed_files.cc
  parse_cells.cc
  parse_json.cc
  piece.cc
  reader.cc
  replacing_target.cc
  rotation.cc
  scan.cc
  sink.cc
  source.cc
  table_writer.cc
  tracked_files.cc
  tracker.cc
  watcher.cc)
target_link_libraries(
  drpc_file_connector
  PUBLIC drpc::trident
  PRIVATE absl::flat_hash_map absl::flat_hash_set absl::str_format absl::strings hwy::hwy ICU::uc PkgConfig::ZSTD
          ZLIB::ZLIB)
