// What both ends of worker.proto have in common.
#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/status/statusor.h"
#include "drpc/v1/worker.pb.h"
#include "trident/call.h"

namespace drpc::wire {

// The variables that a server gives to the programs that it runs.
inline constexpr const char* kWorkerAddressVariable = "DRPC_WORKER_ADDRESS";
inline constexpr const char* kWorkerTokenVariable = "DRPC_WORKER_TOKEN";
inline constexpr const char* kArgumentsVariable = "DRPC_ARGUMENTS";
inline constexpr const char* kResumedVariable = "DRPC_RESUMED";
inline constexpr const char* kDeadLettersVariable = "DRPC_DEAD_LETTERS";

// No entry is added to a message that has this many bytes.
inline constexpr size_t kWorkerMessageBytes = size_t{1} << 20;

// Output over `max_bytes` becomes an error.
void ToWorkerReply(uint64_t id, absl::StatusOr<trident::Reply>&& result, size_t max_bytes, v1::WorkerReply& reply);
// The result of a call that did or did not ask for `typed_rows`. Takes the reply's output.
absl::StatusOr<trident::Reply> FromWorkerReply(v1::WorkerReply& reply, bool typed_rows, size_t max_bytes);

// Empties a message for its next use. It keeps its entries' memory, unless it has just held many `bytes`.
template <typename Message>
void Recycle(Message& message, size_t bytes) {
  if (bytes > kWorkerMessageBytes / 16) Message().Swap(&message);
  message.Clear();
}

}  // namespace drpc::wire
