#include "trident/connectors/kafka/start.h"

#include "trident/text/message.h"

namespace trident::kafka {
namespace {

constexpr std::string_view kAnew = "; to read it anew, drop the stream's states with `drpc state drop`";

// For a topic that has no position yet.
Offsets FirstOffsets(const Start& start, Client& client, const KafkaSourceOptions& options, bool member) {
  if (options.start == kKafkaEarliest) return start.earliest;
  if (options.start == kKafkaLatest && !member) return start.ends;
  if (options.start == kKafkaLatest) {
    // The group noted the ends when it began, so a partition that it has no note of has been added since.
    Offsets offsets = start.earliest;
    for (const auto& [partition, noted] : client.Committed(options.group, offsets)) {
      offsets[partition] = std::max(offsets[partition], noted.offset);
    }
    return offsets;
  }
  Offsets offsets = client.OffsetsAt(start.ends, options.start);
  for (auto& [partition, offset] : offsets) {
    if (offset < 0 || offset > start.ends.at(partition)) offset = start.ends.at(partition);
  }
  return offsets;
}

}  // namespace

Start Settle(Position& position, Client& client, const KafkaSourceOptions& options, const SourceContext& context) {
  const auto lost = [&](const std::string& why) {
    return Error(absl::StatusCode::kDataLoss, Cat(TitleOf(options.topic), ": ", why));
  };
  Start start{.partitions = client.CountPartitions()};
  const std::string cluster = client.ClusterId();
  if (!position.cluster.empty() && !cluster.empty() && position.cluster != cluster) {
    throw lost(Cat("its position is that of another cluster", kAnew));
  }
  if (!cluster.empty()) position.cluster = cluster;

  Offsets mine;
  for (int32_t partition = 0; partition < start.partitions; ++partition) {
    const auto number = static_cast<size_t>(partition);
    if ((context.member ? number : number % context.partitions) == context.partition) mine[partition] = 0;
  }
  if (context.member && mine.empty()) client.Fail(RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION);
  start.earliest = client.OffsetsAt(mine, kKafkaEarliest);
  start.ends = client.OffsetsAt(mine, kKafkaLatest);

  Offsets& offsets = position.topics[options.topic.name];
  if (offsets.empty()) offsets = FirstOffsets(start, client, options, context.member);
  // A partition that has been added is read from its first offset.
  offsets.merge(mine);
  for (auto& [partition, offset] : offsets) {
    if (!start.ends.contains(partition) || offset > start.ends.at(partition)) {
      throw lost(Cat("partition ", partition, " no longer reaches offset ", offset,
                     ", up to which it was read, so the topic has been made again or cut short", kAnew));
    }
    const int64_t earliest = start.earliest.at(partition);
    if (offset >= earliest) continue;
    const std::string gap = Cat("offsets ", offset, " to ", earliest - 1, " of partition ", partition,
                                " were deleted before they were read");
    if (!options.skip_deleted) throw lost(gap + "; to go on without them, set `skip_deleted: true`");
    context.log(Cat(TitleOf(options.topic), ": ", gap));
    offset = earliest;
  }
  return start;
}

}  // namespace trident::kafka
