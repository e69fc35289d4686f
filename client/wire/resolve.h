// The servers behind a DNS name.
#pragma once

#include <vector>

#include "client/wire/endpoint.h"

namespace drpc::wire {

// Whether the endpoint's host is neither an address nor `localhost`.
bool IsName(const Endpoint& endpoint);

// One endpoint for each of the servers that `endpoint` stands for, in the order of their addresses. It blocks if that
// is a name. A machine has an address in each family, so only one family counts.
absl::StatusOr<std::vector<Endpoint>> Resolve(const Endpoint& endpoint);

}  // namespace drpc::wire
