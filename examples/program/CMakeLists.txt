add_executable(greeter main.cc)
target_link_libraries(greeter PRIVATE drpc::worker)
