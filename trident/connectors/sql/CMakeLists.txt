drpc_part(SQL sql_connector left_out.cc)
if(NOT DRPC_WITH_SQL)
  return()
endif()

# Most starts use no database, so neither library is loaded with the program: SQLite is linked statically, and libpq.cc
# loads libpq on first use.
find_library(SQLITE_ARCHIVE libsqlite3.a REQUIRED)
pkg_check_modules(LIBPQ REQUIRED libpq)
drpc_loads(libpq5)

drpc_library(sql_connector database.cc libpq.cc postgres.cc postgres_text.cc session.cc sink.cc source.cc sqlite.cc)
target_include_directories(drpc_sql_connector SYSTEM PRIVATE ${LIBPQ_INCLUDE_DIRS})
target_link_libraries(drpc_sql_connector PUBLIC drpc::trident PRIVATE ${SQLITE_ARCHIVE} ${CMAKE_DL_LIBS} absl::strings)
