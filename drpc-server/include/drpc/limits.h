// What a server lets calls use. The limits on a call's reply and memory are in trident::EngineOptions.
#pragma once

#include <chrono>
#include <cstddef>

namespace drpc {

struct Limits {
  size_t max_args_bytes = size_t{64} << 20;
  // The calls that are waiting or running, and the sum of their arguments. One more is refused as "queue full".
  size_t max_queued_calls = 65'536;
  size_t max_queued_bytes = size_t{1} << 30;
  // The files that go with a deployment, both as they are sent and unpacked.
  size_t max_upload_bytes = size_t{4} << 30;
  // How much of each deployment's durable state is also kept in memory.
  size_t state_cache_bytes = size_t{1} << 30;
  // For a call that brings no deadline.
  std::chrono::nanoseconds default_timeout = std::chrono::seconds(600);
};

}  // namespace drpc
