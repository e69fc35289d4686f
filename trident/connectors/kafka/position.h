// How far a source has read.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "trident/connectors/files/record.h"
#include "trident/connectors/kafka/client.h"

namespace trident::kafka {

// Tells a topic from one that is made later under its name, as librdkafka 2.0 gives no topic's id. The brokers have
// said that no message before these offsets is as late as `time`, and neither retention nor compaction can make that
// untrue.
struct Landmark {
  int64_t OffsetOf(int32_t partition) const { return offsets.contains(partition) ? offsets.at(partition) : 0; }

  int64_t time = 0;
  Offsets offsets;
};

struct Position {
  static Position FromText(std::string_view text) {
    Position position;
    files::RecordReader reader(text);
    if (!reader.empty()) position.cluster = reader.Text();
    while (!reader.empty()) {
      const std::string topic = reader.Text();
      Offsets& offsets = position.topics[topic];
      Landmark& landmark = position.landmarks[topic];
      landmark.time = static_cast<int64_t>(reader.Number());
      for (uint64_t left = reader.Number(); left > 0; --left) {
        const auto partition = static_cast<int32_t>(reader.Number());
        offsets[partition] = static_cast<int64_t>(reader.Number());
        if (const uint64_t offset = reader.Number()) landmark.offsets[partition] = static_cast<int64_t>(offset);
      }
    }
    return position;
  }

  std::string ToText() const {
    std::string text = files::Record(cluster);
    for (const auto& [topic, offsets] : topics) {
      const Landmark& landmark = landmarks.at(topic);
      text += files::Record(topic, landmark.time, offsets.size());
      for (const auto& [partition, offset] : offsets)
        text += files::Record(partition, offset, landmark.OffsetOf(partition));
    }
    return text;
  }

  // Offsets mean nothing in another cluster.
  std::string cluster;
  // The next offset of each partition. Topics that earlier versions read stay, so that a rollback counts nothing twice.
  std::map<std::string, Offsets> topics;
  // Of the same topics.
  std::map<std::string, Landmark> landmarks;
};

}  // namespace trident::kafka
