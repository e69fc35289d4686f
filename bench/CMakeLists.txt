add_subdirectory(peers/grpc-echo)
