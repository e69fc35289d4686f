// Where a source goes on from.
#pragma once

#include "trident/connectors/kafka/position.h"
#include "trident/source.h"

namespace trident::kafka {

// Which offsets a topic holds.
struct Extent {
  // Asks about those partitions that pass the test.
  static Extent Of(Client& client, const std::function<bool(int32_t)>& wanted);

  // Throws Error if the topic ends before one of these.
  void CheckReaches(const Offsets& offsets, const KafkaTopic& topic) const;
  // Moves offsets that have been deleted on to the earliest, if the options allow that, and else throws Error.
  void PassDeleted(Offsets& offsets, const KafkaSourceOptions& options, const SourceContext& context) const;

  // How many the topic has in all.
  int32_t partitions = 0;
  Offsets earliest;
  Offsets ends;
};

// Throws Error if the position is that of another cluster. One that names none is given this.
void CheckCluster(Position& position, Client& client, const KafkaTopic& topic);
// Throws Error if the topic is not the one that had this landmark.
void CheckLandmark(const Landmark& landmark, Client& client, const KafkaTopic& topic);
// The same, and moves it on towards offsets that the topic is known to have reached.
void KeepLandmark(Landmark& landmark, const Offsets& reached, int64_t now, Client& client, const KafkaTopic& topic);

// Gives `position` an offset for each partition that the source reads. Throws Error if it names messages that are gone.
Extent Settle(Position& position, Client& client, const KafkaSourceOptions& options, const SourceContext& context);

}  // namespace trident::kafka
