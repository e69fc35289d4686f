add_subdirectory(peers/grpc-echo)

drpc_program(bench-in-process SOURCES programs/in_process.cc LIBRARIES drpc::trident)
drpc_program(bench-operators SOURCES programs/operator_queries.cc programs/operators.cc LIBRARIES drpc::lua)
drpc_program(bench-server SOURCES programs/server.cc LIBRARIES drpc::server)
drpc_program(bench-worker SOURCES programs/worker.cc LIBRARIES drpc::worker)
