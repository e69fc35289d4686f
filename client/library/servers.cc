#include "client/library/servers.h"

#include <algorithm>

namespace drpc {
namespace {

// How soon a server that failed is tried again: while calls have nowhere else to go, and while they have.
constexpr std::chrono::milliseconds kRetry(50);
constexpr std::chrono::milliseconds kProbe(500);

bool Has(Servers::Addresses addresses, const wire::Endpoint& endpoint) {
  return !addresses.empty() && std::ranges::find(addresses, endpoint.address) != addresses.end();
}

}  // namespace

Servers::Servers(const std::vector<wire::Endpoint>& endpoints, grpc::CompletionQueue& queue, Link::Listener& listener)
    : queue_(queue), listener_(listener), names_(endpoints), several_(endpoints.size() > 1) {
  Relist();
}

void Servers::Relist() {
  std::vector<Server> before = std::exchange(servers_, {});
  for (wire::Endpoint& endpoint : names_.servers()) {
    Server& server = servers_.emplace_back(std::move(endpoint));
    for (Server& known : before) {
      if (known.endpoint.address == server.endpoint.address) server = std::exchange(known, {});
    }
  }
  for (const Server& gone : before) {
    if (gone.route != nullptr) gone.route->unlisted = true;
  }
  several_ = several_ || servers_.size() > 1;
}

trident::Deadline Servers::Connect() {
  const bool serving = std::ranges::any_of(servers_, IsUsable);
  if (names_.Refresh(serving)) Relist();
  trident::Deadline next = trident::kNoDeadline;
  if (names_.looking() || !serving) next = trident::Clock::now() + names_.patience();
  for (Server& server : servers_) {
    if (server.route != nullptr) continue;
    const trident::Deadline due = server.failed_at + (serving ? kProbe : kRetry);
    if (due <= trident::Clock::now()) {
      const wire::Haste haste = several_ ? wire::Haste::kConnecting : wire::Haste::kNone;
      server.route = &routes_.emplace_back(server.endpoint, haste, queue_, listener_);
      if (server.round == Round::kUntried) server.round = Round::kTrying;
    } else if (!serving) {
      next = std::min(next, due);
    }
  }
  return next;
}

Route* Servers::Pick(Addresses but) {
  Route* best = nullptr;
  // Starting after the last choice spreads a lone caller's calls too.
  for (size_t left = servers_.size(), i = last_picked_; left > 0; --left) {
    if (++i >= servers_.size()) i = 0;
    const Server& server = servers_[i];
    if (!IsUsable(server) || (best != nullptr && best->outstanding <= server.route->outstanding)) continue;
    if (Has(but, server.endpoint)) continue;
    best = server.route;
    last_picked_ = i;
  }
  return best;
}

bool Servers::Expects(Addresses but) const {
  return std::ranges::any_of(servers_, [&](const Server& server) {
    return server.route != nullptr && !server.route->silent() && server.failure.empty() && !Has(but, server.endpoint);
  });
}

void Servers::NewRound() {
  for (Server& server : servers_) server.round = Round::kUntried;
}

absl::Status Servers::Failure() const {
  const auto failed = [](const Server& server) { return server.round == Round::kFailed && !IsUsable(server); };
  if (!std::ranges::all_of(servers_, failed) || names_.looking()) return absl::OkStatus();
  std::vector<std::string> failures = names_.failures();
  for (const Server& server : servers_) failures.push_back(server.endpoint.address + ": " + server.failure);
  return wire::CannotReach(failures);
}

void Servers::Retire(const Link& link, const absl::Status& why) {
  for (Server& server : servers_) {
    if (server.route != &link) continue;
    server.route = nullptr;
    if (link.opened()) {
      server.round = Round::kUntried;
      server.failure.clear();
      continue;
    }
    if (server.round == Round::kTrying) server.round = Round::kFailed;
    server.failed_at = trident::Clock::now();
    server.failure = wire::CauseOfFailure(why);
  }
}

void Servers::Sweep() {
  routes_.remove_if([](Route& route) {
    if (route.unlisted && route.outstanding == 0) route.Abort();
    return route.spent();
  });
}

}  // namespace drpc
