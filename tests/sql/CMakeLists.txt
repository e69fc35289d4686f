# The tests in Python beside this run whole jobs, on SQLite and on PostgreSQL.
drpc_test(sql-test SOURCES sink_test.cc LIBRARIES drpc::sql_connector)
