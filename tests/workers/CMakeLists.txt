drpc_program(test-worker SOURCES test_worker.cc LIBRARIES drpc::worker)

drpc_test(
  workers_test
  SOURCES program_test.cc
  LIBRARIES drpc::grpc_door drpc::testing drpc::worker drpc::workers)
add_dependencies(workers_test greeter test-worker)
