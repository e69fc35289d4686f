cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX)

find_package(drpc REQUIRED)
find_package(GTest REQUIRED)

add_executable(outside_test outside_test.cc)
target_link_libraries(outside_test PRIVATE drpc::client drpc::server drpc::testing drpc::topology_file drpc::trident
                                           GTest::gtest_main)
