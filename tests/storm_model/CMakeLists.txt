drpc_test(storm-model-test SOURCES bolts_test.cc stores_test.cc values_test.cc LIBRARIES trident_test_support)
