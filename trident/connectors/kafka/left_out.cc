// What a build without the Kafka connector has in its place.
#include "trident/text/left_out.h"

#include "trident/error.h"
#include "trident/kafka.h"

namespace trident {

SourceSpec KafkaSource(KafkaSourceOptions /*options*/) { throw Error(LeftOut("the Kafka connector", "KAFKA")); }
SinkSpec KafkaSink(KafkaSinkOptions /*options*/) { throw Error(LeftOut("the Kafka connector", "KAFKA")); }

}  // namespace trident
