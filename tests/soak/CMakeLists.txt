add_library(full_disk MODULE full_disk.cc)
set_target_properties(full_disk PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
