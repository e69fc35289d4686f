add_subdirectory(peers/grpc-echo)

drpc_program(bench-in-process SOURCES programs/in_process.cc LIBRARIES drpc::trident)
