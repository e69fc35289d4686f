#include "client/library/servers.h"

#include <algorithm>

namespace drpc {
namespace {

// How soon a server that failed is tried again: while calls have nowhere else to go, and while they have.
constexpr std::chrono::milliseconds kRetry(50);
constexpr std::chrono::milliseconds kProbe(500);

}  // namespace

Servers::Servers(const std::vector<wire::Endpoint>& endpoints, grpc::CompletionQueue& queue, Link::Listener& listener)
    : queue_(queue), listener_(listener) {
  for (const wire::Endpoint& endpoint : endpoints) servers_.push_back({.endpoint = endpoint});
}

trident::Deadline Servers::Connect() {
  const bool serving = std::ranges::any_of(servers_, IsOpen);
  trident::Deadline next = trident::kNoDeadline;
  for (Server& server : servers_) {
    if (server.route != nullptr) continue;
    const trident::Deadline due = server.failed_at + (serving ? kProbe : kRetry);
    if (due <= trident::Clock::now()) {
      server.route = &routes_.emplace_back(server.endpoint, queue_, listener_);
      server.tried_this_round = true;
    } else if (!serving) {
      next = std::min(next, due);
    }
  }
  return next;
}

Route* Servers::Pick() {
  Route* best = nullptr;
  // Starting after the last choice spreads a lone caller's calls too.
  for (size_t left = servers_.size(), i = last_picked_; left > 0; --left) {
    if (++i == servers_.size()) i = 0;
    if (!IsOpen(servers_[i]) || (best != nullptr && best->outstanding <= servers_[i].route->outstanding)) continue;
    best = servers_[i].route;
    last_picked_ = i;
  }
  return best;
}

void Servers::NewRound() {
  for (Server& server : servers_) server.tried_this_round = false;
}

absl::Status Servers::Failure() const {
  const auto failed = [](const Server& server) { return server.tried_this_round && server.route == nullptr; };
  if (!std::ranges::all_of(servers_, failed)) return absl::OkStatus();
  std::string message;
  for (const Server& server : servers_) {
    message += (message.empty() ? "cannot reach " : "; nor ") + server.endpoint.address + ": " + server.failure;
  }
  return absl::UnavailableError(message);
}

void Servers::Retire(const Link& link, const absl::Status& why) {
  for (Server& server : servers_) {
    if (server.route != &link) continue;
    server.route = nullptr;
    if (link.opened()) {
      server.tried_this_round = false;
      continue;
    }
    server.failed_at = trident::Clock::now();
    server.failure = wire::CauseOfFailure(why);
  }
}

void Servers::Sweep() {
  routes_.remove_if([](const Route& route) { return route.spent(); });
}

}  // namespace drpc
