#include "drpc-server/tcp/payload.h"

#include <algorithm>
#include <utility>

#include "drpc-server/gateway/failure.h"
#include "trident/column.h"

namespace drpc::tcp {
namespace {

// Not counted, so that stalled uploads cannot keep small calls out.
constexpr size_t kSmallBytes = size_t{64} << 10;
// Steep, since each step copies, while pages that are not yet written cost nothing.
constexpr size_t kGrowth = 8;

}  // namespace

absl::Status Payload::Append(std::string_view bytes, size_t most) {
  const size_t size = bytes_.size() + bytes.size();
  if (size > kSmallBytes) {
    const size_t more = size - std::exchange(charged_, size);
    if (inflow_.bytes.fetch_add(more) + more > inflow_.limit) {
      return Fail(Failure::kQueueFull, "the queue is full: the requests that are arriving hold over " +
                                           std::to_string(inflow_.limit) + " bytes (max-queued-bytes)");
    }
  }
  if (size + trident::kTextPadding > bytes_.capacity()) {
    // A new string, as reserve() on this one would round up to twice its capacity.
    std::string larger;
    larger.reserve(std::min(size * kGrowth, most) + trident::kTextPadding);
    bytes_.swap(larger.append(bytes_));
  }
  bytes_.append(bytes);
  return absl::OkStatus();
}

std::string Payload::Take() {
  if (charged_ != 0) inflow_.bytes -= std::exchange(charged_, 0);
  return std::exchange(bytes_, {});
}

}  // namespace drpc::tcp
