drpc_test(jobs-test SOURCES control_test.cc cron_test.cc flows_test.cc LIBRARIES drpc::rocks trident_test_support)
drpc_test(jobs-load-test SOURCES load_test.cc LIBRARIES drpc::admin drpc::testing trident_test_support)
