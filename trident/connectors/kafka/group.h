// Membership of a consumer group. Kafka says which partitions are whose; it holds no positions, and nothing is fetched.
#pragma once

#include <memory>

#include "trident/kafka.h"
#include "trident/source.h"

namespace trident::kafka {

// As SourceSpec::join.
std::shared_ptr<void> Join(std::shared_ptr<const KafkaSourceOptions> options, GroupContext context);

}  // namespace trident::kafka
