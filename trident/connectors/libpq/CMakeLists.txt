pkg_check_modules(LIBPQ REQUIRED libpq)
drpc_loads(libpq5)

drpc_library(libpq connection.cc libpq.cc)
target_include_directories(drpc_libpq SYSTEM PUBLIC "$<BUILD_INTERFACE:${LIBPQ_INCLUDE_DIRS}>")
target_link_libraries(drpc_libpq PUBLIC drpc::trident)
