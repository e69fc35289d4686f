// What becomes of a call whose server declines it, is lost or goes silent. A call that may have begun is sent on as a
// repeat, and the next server, which knows the function, decides whether it may run.
#include <utility>

#include "client/library/router.h"

namespace drpc {
namespace {

// It may be the call that kills them.
constexpr int kMostLosses = 3;

}  // namespace

void Router::OnSetback(Link& link, Calls::iterator call, wire::Response&& response) {
  if (response.send_elsewhere) {
    servers_.Retire(link, absl::OkStatus());
  } else {
    Detour& detour = call->second.Divert();
    detour.declined.push_back(link.address());
    detour.refusal.Update(wire::ToResult(std::move(response)).status());
  }
  Lose(link, call, absl::OkStatus());
}

void Router::OnLost(Link& link, uint64_t id, const absl::Status& status) {
  const auto found = calls_.find(id);
  if (found != calls_.end() && (found->second.route == &link || found->second.origin() == &link)) {
    Lose(link, found, status);
  }
}

void Router::OnEnded(Link& link, const absl::Status& status) { LoseAll(link, status, false); }

void Router::LoseAll(Link& link, const absl::Status& why, bool lone_ones_too) {
  servers_.Retire(link, why);
  const auto is_there = [&](const Outstanding& call) {
    return (call.route == &link || call.origin() == &link) && (lone_ones_too || !call.alone.Valid());
  };
  for (const uint64_t id : IdsWhere(is_there)) Lose(link, calls_.find(id), why);
}

void Router::Lose(Link& link, Calls::iterator found, const absl::Status& why) {
  Outstanding& call = found->second;
  if (!why.ok() && (call.sent || call.route != &link)) {
    Detour& detour = call.Divert();
    detour.lost.Update(absl::UnavailableError("the connection to " + link.address() + " was lost (" +
                                              std::string(why.message()) + "); the call may have run"));
    ++detour.losses;
  }
  if (call.route != &link) {
    --std::exchange(call.detour->origin, nullptr)->outstanding;
  } else if (call.lost() && call.detour->losses >= kMostLosses) {
    Finish(found, call.detour->lost);
  } else {
    Unassign(call);
  }
}

void Router::Watch() {
  next_tick_ = trident::Clock::now() + Link::kTick;
  if (!calls_.empty()) servers_.Connect();
  for (Route& route : servers_.routes()) {
    const Link::Pulse pulse = route.Tick();
    if (pulse == Link::Pulse::kDead) {
      route.Abort();
      LoseAll(route, absl::UnavailableError("it has stopped answering"), true);
    } else if (pulse == Link::Pulse::kSilent) {
      route.unsent.clear();
      for (const uint64_t id : IdsWhere([&](const Outstanding& call) { return call.route == &route; })) {
        Outstanding& call = calls_.at(id);
        if (call.sent && call.origin() == nullptr) {
          call.Divert().origin = &route;
          ++route.outstanding;
        }
        Unassign(call);
      }
    }
  }
}

void Router::Unassign(Outstanding& call) {
  --std::exchange(call.route, nullptr)->outstanding;
  call.sent = false;
  if (call.origin() != nullptr || (call.detour != nullptr && !call.detour->declined.empty())) {
    diverted_.push_back(call.id);
  } else {
    AwaitRoute(call.id);
  }
}

void Router::Reassign() {
  servers_.Connect();
  for (const uint64_t id : std::exchange(diverted_, {})) {
    const auto found = calls_.find(id);
    if (found == calls_.end()) continue;
    Outstanding& call = found->second;
    Detour& detour = *call.detour;
    Route* route = servers_.Pick(detour.declined);
    if (route == nullptr && servers_.Expects(detour.declined)) {
      diverted_.push_back(id);
    } else if (route != nullptr && route != detour.origin) {
      Place(found, *route);
    } else if (detour.origin != nullptr) {
      call.route = std::exchange(detour.origin, nullptr);
      call.sent = true;
      detour.declined.clear();
      detour.refusal = absl::OkStatus();
    } else if (detour.declined.empty()) {
      AwaitRoute(id);
    } else {
      Finish(found, call.lost() ? detour.lost : detour.refusal);
    }
  }
}

}  // namespace drpc
