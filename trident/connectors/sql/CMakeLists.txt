drpc_part(SQL sql_connector left_out.cc)
if(NOT DRPC_WITH_SQL)
  return()
endif()

# Most starts use no database, so neither library is loaded with the program: SQLite is linked statically, and libpq is
# loaded on first use.
find_library(SQLITE_ARCHIVE libsqlite3.a REQUIRED)

drpc_library(sql_connector database.cc postgres.cc postgres_text.cc session.cc sink.cc source.cc sqlite.cc)
target_link_libraries(drpc_sql_connector PUBLIC drpc::trident PRIVATE ${SQLITE_ARCHIVE} drpc::libpq absl::strings)
