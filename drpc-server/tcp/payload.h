// The body of a request, while it arrives.
#pragma once

#include <atomic>
#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace drpc::tcp {

// The bytes of the large requests that are still arriving, on all connections.
struct Inflow {
  size_t limit = 0;
  std::atomic<size_t> bytes = 0;
};

// Its memory follows the bytes that have come, whatever length was claimed.
class Payload {
 public:
  explicit Payload(Inflow& inflow) : inflow_(inflow) {}
  Payload(const Payload&) = delete;
  ~Payload() { Take(); }

  // `most` is the greatest size that the whole may reach. Fails with Failure::kQueueFull, and then adds nothing.
  absl::Status Append(std::string_view bytes, size_t most);
  // Leaves it empty. The result has the spare capacity that saves the engine a copy.
  std::string Take();

  std::string_view bytes() const { return bytes_; }
  size_t size() const { return bytes_.size(); }

 private:
  Inflow& inflow_;
  std::string bytes_;
  size_t charged_ = 0;
};

}  // namespace drpc::tcp
