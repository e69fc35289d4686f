find_package(GTest REQUIRED)

add_subdirectory(trident)
add_subdirectory(drpc-server)
add_subdirectory(client)
add_subdirectory(integration)
add_subdirectory(docs)
add_subdirectory(workers)
add_subdirectory(doors)
