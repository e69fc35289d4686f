#include "trident/connectors/kafka/start.h"

#include <algorithm>

#include "trident/text/message.h"

namespace trident::kafka {
namespace {

constexpr std::string_view kAnew = "; to read it anew, drop the stream's states with `drpc state drop`";

[[noreturn]] void Lost(const KafkaTopic& topic, const std::string& why) {
  throw Error(absl::StatusCode::kDataLoss, Cat(TitleOf(topic), ": ", why));
}

// For a topic that has no position yet.
Offsets FirstOffsets(const Extent& extent, Client& client, const KafkaSourceOptions& options, bool member) {
  if (options.start == kKafkaEarliest) return extent.earliest;
  if (options.start == kKafkaLatest && !member) return extent.ends;
  if (options.start == kKafkaLatest) {
    // The group noted the ends when it began, so a partition that it has no note of has been added since.
    Offsets offsets = extent.earliest;
    for (const auto& [partition, noted] : client.Committed(options.group, offsets)) {
      offsets[partition] = std::max(offsets[partition], noted.offset);
    }
    return offsets;
  }
  Offsets offsets = client.OffsetsAt(extent.ends, options.start);
  for (auto& [partition, offset] : offsets) {
    if (offset < 0 || offset > extent.ends.at(partition)) offset = extent.ends.at(partition);
  }
  return offsets;
}

}  // namespace

Extent Extent::Of(Client& client, const std::function<bool(int32_t)>& wanted) {
  const int32_t count = client.CountPartitions();
  Offsets asked;
  for (int32_t partition = 0; partition < count; ++partition) {
    if (wanted(partition)) asked[partition] = 0;
  }
  return {count, client.OffsetsAt(asked, kKafkaEarliest), client.OffsetsAt(asked, kKafkaLatest)};
}

void Extent::CheckReaches(const Offsets& offsets, const KafkaTopic& topic) const {
  for (const auto& [partition, offset] : offsets) {
    if (ends.contains(partition) && offset <= ends.at(partition)) continue;
    Lost(topic, Cat("partition ", partition, " no longer reaches offset ", offset,
                    ", up to which it was read, so the topic has been made again or cut short", kAnew));
  }
}

void Extent::PassDeleted(Offsets& offsets, const KafkaSourceOptions& options, const SourceContext& context) const {
  for (auto& [partition, offset] : offsets) {
    const int64_t first = earliest.at(partition);
    if (offset >= first) continue;
    const std::string gap =
        Cat("offsets ", offset, " to ", first - 1, " of partition ", partition, " were deleted before they were read");
    if (!options.skip_deleted) Lost(options.topic, gap + "; to go on without them, set `skip_deleted: true`");
    context.log(Cat(TitleOf(options.topic), ": ", gap));
    offset = first;
  }
}

void CheckCluster(Position& position, Client& client, const KafkaTopic& topic) {
  const std::string cluster = client.ClusterId();
  if (cluster.empty()) return;
  if (!position.cluster.empty() && position.cluster != cluster) {
    Lost(topic, Cat("its position is that of another cluster", kAnew));
  }
  position.cluster = cluster;
}

void CheckLandmark(const Landmark& landmark, Client& client, const KafkaTopic& topic) {
  for (const auto& [partition, offset] : client.OffsetsAt(landmark.offsets, landmark.time)) {
    if (offset < 0 || offset >= landmark.OffsetOf(partition)) continue;
    Lost(topic, Cat("partition ", partition, " has a newer message at offset ", offset,
                    " than it had, so the topic has been made again", kAnew));
  }
}

void KeepLandmark(Landmark& landmark, const Offsets& reached, int64_t now, Client& client, const KafkaTopic& topic) {
  Offsets passed = reached;
  std::erase_if(passed, [&](const auto& one) { return one.second <= landmark.OffsetOf(one.first); });
  Landmark next{std::max(landmark.time, now + 1), landmark.offsets};
  for (const auto& [partition, first] : client.OffsetsAt(passed, next.time)) {
    const int64_t offset = first < 0 ? passed.at(partition) : std::min(first, passed.at(partition));
    if (offset > landmark.OffsetOf(partition)) next.offsets[partition] = offset;
  }
  // Last, so that the new one is known to be of the same topic.
  CheckLandmark(landmark, client, topic);
  if (next.offsets != landmark.offsets) landmark = std::move(next);
}

Extent Settle(Position& position, Client& client, const KafkaSourceOptions& options, const SourceContext& context) {
  Extent extent = Extent::Of(client, [&](size_t partition) {
    return (context.member ? partition : partition % context.partitions) == context.partition;
  });
  if (context.member && extent.ends.empty()) client.Fail(RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION);
  CheckCluster(position, client, options.topic);
  Offsets& offsets = position.topics[options.topic.name];
  if (offsets.empty()) offsets = FirstOffsets(extent, client, options, context.member);
  // A partition that has been added is read from its first offset.
  for (const auto& [partition, end] : extent.ends) offsets.try_emplace(partition, 0);
  extent.CheckReaches(offsets, options.topic);
  KeepLandmark(position.landmarks[options.topic.name], extent.ends, context.now(), client, options.topic);
  extent.PassDeleted(offsets, options, context);
  return extent;
}

}  // namespace trident::kafka
