#pragma once

#include <chrono>
#include <memory>

#include "trident/execution/run_pool.h"
#include "trident/streams/stream_plan.h"

namespace trident {

// How servers that have the same stream go about it.
enum class Sharing : uint8_t {
  kNone,        // Its record is this process's own.
  kOne,         // One runs it, and the others stand by.
  kPartitions,  // They divide its partitions.
  kPushes,      // Each commits the rows that are pushed to it, and they add to one record.
  kOwnRecord,   // The same with a record for each; or the runner's owner sees to who runs it, as for a job's step.
};

Sharing SharingOf(const StreamPlan& plan, const Host& host);

// How long a runner's maker waits for a shared store's counts.
inline constexpr std::chrono::milliseconds kShowingTime(500);

// The record of a partition is named by its stream, this, its number and a bracket.
inline constexpr std::string_view kPartitionOf = " (partition ";
std::string PartitionRecord(const std::string& stream, size_t partition);

// The answer to a push to another kind of stream.
absl::Status NotPushed(const StreamPlan& plan);

// `topology` owns the plan and the host.
std::unique_ptr<StreamRunner> NewStreamRunner(std::shared_ptr<const void> topology, const StreamPlan& plan,
                                              const Host& host, RunnerOptions options);
// The same, but never for a group: it runs the partition that `options` names.
std::unique_ptr<StreamRunner> NewLoneRunner(std::shared_ptr<const void> topology, const StreamPlan& plan,
                                            const Host& host, RunnerOptions options);

// FAILED_PRECONDITION if the source could not go on from that position.
absl::Status TryPosition(const StreamPlan& plan, const Host& host, std::string position, size_t partition = 0,
                         size_t partitions = 1);

// Throws Error if the streams' stored positions would be misread, or lost so that rows count twice.
void CheckPositions(std::span<const std::unique_ptr<StreamPlan>> plans, const Host& host);

}  // namespace trident
