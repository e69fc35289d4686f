drpc_part(KAFKA kafka_connector left_out.cc)
if(NOT DRPC_WITH_KAFKA)
  return()
endif()

# Only its header is needed here: library.cc loads it on first use.
pkg_check_modules(RDKAFKA REQUIRED rdkafka>=2.0)
drpc_loads(librdkafka1)

drpc_library(kafka_connector batches.cc client.cc encoding.cc group.cc library.cc messages.cc partition.cc producer.cc
             reader.cc settings.cc sink.cc source.cc start.cc)
target_include_directories(drpc_kafka_connector SYSTEM PRIVATE ${RDKAFKA_INCLUDE_DIRS})
target_link_libraries(drpc_kafka_connector PUBLIC drpc::trident PRIVATE drpc::file_connector absl::strings)
