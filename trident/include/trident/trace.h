// Request ids, and the W3C `traceparent` header.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "trident/call.h"

namespace trident {

// That of the call whose step is running on this thread; outside a step, an empty one.
Trace CurrentTrace();

// Takes a traceparent into `trace`. If it is not valid, this returns false and changes nothing.
bool ReadTraceparent(std::string_view text, Trace& trace);
// Empty if the call came with none.
std::string TraceparentOf(const Trace& trace);

// Never 0.
uint64_t NewRequestId();
// 16 hexadecimal digits, or nothing for 0.
std::string FormatRequestId(uint64_t id);

// The request id, as text, that a failure from a server carries; empty if it has none.
std::string RequestIdOf(const absl::Status& failure);
void SetRequestId(absl::Status& failure, std::string_view id);

}  // namespace trident
