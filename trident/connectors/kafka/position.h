// How far a source has read.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "trident/connectors/files/record.h"
#include "trident/connectors/kafka/client.h"

namespace trident::kafka {

struct Position {
  static Position FromText(std::string_view text) {
    Position position;
    files::RecordReader reader(text);
    if (!reader.empty()) position.cluster = reader.Text();
    while (!reader.empty()) {
      Offsets& offsets = position.topics[reader.Text()];
      for (uint64_t left = reader.Number(); left > 0; --left) {
        const auto partition = static_cast<int32_t>(reader.Number());
        offsets[partition] = static_cast<int64_t>(reader.Number());
      }
    }
    return position;
  }

  std::string ToText() const {
    std::string text = files::Record(cluster);
    for (const auto& [topic, offsets] : topics) {
      text += files::Record(topic, offsets.size());
      for (const auto& [partition, offset] : offsets) text += files::Record(partition, offset);
    }
    return text;
  }

  // Offsets mean nothing in another cluster.
  std::string cluster;
  // The next offset of each partition. Topics that earlier versions read stay, so that a rollback counts nothing twice.
  std::map<std::string, Offsets> topics;
};

}  // namespace trident::kafka
