add_executable(exclamation main.cc)
target_link_libraries(exclamation PRIVATE drpc::worker)
