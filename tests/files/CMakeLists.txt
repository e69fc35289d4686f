find_package(hwy REQUIRED)

drpc_test(
  files-test
  SOURCES following_test.cc positions_test.cc properties_test.cc reading_test.cc support.cc topology_test.cc writing_test.cc
  LIBRARIES drpc::file_connector drpc::topology_file hwy::hwy)
