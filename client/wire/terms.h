// What a client that balances and fails over asks of a server, beside the call itself.
#pragma once

namespace drpc::wire {

// As in ExecuteRequest.
struct Terms {
  bool repeat = false;
  bool one_of_several = false;
};

}  // namespace drpc::wire
