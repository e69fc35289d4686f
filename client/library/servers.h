// A client's servers, and which of them takes the next call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <string>
#include <vector>

#include "client/library/link.h"

namespace drpc {

// A link with the calls that were given to it.
struct Route : Link {
  using Link::Link;

  size_t outstanding = 0;
  std::deque<uint64_t> unsent;
};

class Servers {
 public:
  Servers(const std::vector<wire::Endpoint>& endpoints, grpc::CompletionQueue& queue, Link::Listener& listener);

  // Connects where that is due, for calls that are waiting. Returns when it should next be called if none is open.
  trident::Deadline Connect();
  // The open route with the fewest outstanding, or null.
  Route* Pick();
  // Calls have begun to wait, and earlier attempts to connect say nothing about their chances.
  void NewRound();
  // OK until every server has been tried in vain in this round.
  absl::Status Failure() const;

  // The route gets no more calls.
  void Retire(const Link& link, const absl::Status& why);
  // Destroys the routes that are spent.
  void Sweep();

  // Retired ones too.
  std::list<Route>& routes() { return routes_; }

 private:
  struct Server {
    wire::Endpoint endpoint;
    Route* route = nullptr;
    bool tried_this_round = false;
    trident::Deadline failed_at;
    std::string failure;
  };

  static bool IsOpen(const Server& server) { return server.route != nullptr && server.route->open(); }

  grpc::CompletionQueue& queue_;
  Link::Listener& listener_;
  std::vector<Server> servers_;
  std::list<Route> routes_;
  size_t last_picked_ = 0;
};

}  // namespace drpc
