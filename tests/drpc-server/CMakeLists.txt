drpc_test(gateway_test SOURCES gateway_test.cc metrics_test.cc secrets_test.cc LIBRARIES drpc::gateway)
