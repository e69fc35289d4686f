// A client's servers, and which of them takes the next call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <span>
#include <string>
#include <vector>

#include "client/library/link.h"
#include "client/wire/names.h"

namespace drpc {

// A link with the calls that were given to it.
struct Route : Link {
  using Link::Link;

  size_t outstanding = 0;
  std::deque<uint64_t> unsent;
  // Its server has left its name, so it is closed once it has no calls.
  bool unlisted = false;
};

class Servers {
 public:
  using Addresses = std::span<const std::string>;

  Servers(const std::vector<wire::Endpoint>& endpoints, grpc::CompletionQueue& queue, Link::Listener& listener);

  // Whether it has ever had more than one. A name that is down to one has not become a single server.
  bool several() const { return several_; }

  // Connects where that is due, for calls that are waiting. Returns when it should next be called if none is usable.
  trident::Deadline Connect();
  // The usable route with the fewest outstanding, or null.
  Route* Pick(Addresses but = {});
  // Whether a route to another server than these is likely to open soon.
  bool Expects(Addresses but) const;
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
  enum class Round : uint8_t { kUntried, kTrying, kFailed };

  struct Server {
    wire::Endpoint endpoint;
    Route* route = nullptr;
    Round round = Round::kUntried;
    trident::Deadline failed_at;
    // Empty unless the last attempt to connect failed.
    std::string failure;
  };

  static bool IsUsable(const Server& server) {
    return server.route != nullptr && server.route->open() && !server.route->silent();
  }
  void Relist();

  grpc::CompletionQueue& queue_;
  Link::Listener& listener_;
  wire::Names names_;
  bool several_;
  std::vector<Server> servers_;
  std::list<Route> routes_;
  size_t last_picked_ = 0;
};

}  // namespace drpc
