drpc_program(test-worker SOURCES test_worker.cc LIBRARIES drpc::worker)
drpc_program(state-worker SOURCES state_worker.cc LIBRARIES drpc::postgres_store drpc::redis_store drpc::worker)

drpc_test(
  workers_test
  SOURCES fault_test.cc output_test.cc program_test.cc protocol_test.cc worker_test.cc
  LIBRARIES drpc::grpc_door drpc::testing drpc::worker drpc::workers)
add_dependencies(workers_test greeter test-worker)
