// Where a source goes on from.
#pragma once

#include "trident/connectors/kafka/position.h"
#include "trident/source.h"

namespace trident::kafka {

struct Start {
  // How many the topic has.
  int32_t partitions = 0;
  // Of those that this source reads.
  Offsets earliest;
  Offsets ends;
};

// Gives `position` an offset for each partition that the source reads. Throws Error if it names messages that are gone.
Start Settle(Position& position, Client& client, const KafkaSourceOptions& options, const SourceContext& context);

}  // namespace trident::kafka
