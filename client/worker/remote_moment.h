// One moment of a server's store, as a process of its program reads it.
#pragma once

#include <cstdint>
#include <memory>

#include "client/worker/exchange.h"
#include "trident/store.h"

namespace drpc {

// The server pins the moment when it is first read, and lets it go when this is destroyed. `id` is used for no other.
// A key starts with the process's number for its state. A scan has the server's order, and covers one whole state or
// goes on from the key at which another stopped.
std::shared_ptr<const trident::Storage::Moment> NewRemoteMoment(std::shared_ptr<wire::Exchange> server, uint64_t id,
                                                                bool newest);

}  // namespace drpc
