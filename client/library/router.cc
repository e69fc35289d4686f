#include "client/library/router.h"

#include <algorithm>
#include <utility>

#include "client/wire/deadlines.h"

namespace drpc {
namespace {

// A call of this size travels alone, and a batch is closed once it has reached it.
constexpr size_t kBatchBytes = size_t{64} << 10;
constexpr size_t kFewestToHalve = 16;

absl::Status ArgumentTooLong(size_t bytes, size_t limit) {
  return absl::ResourceExhaustedError("the argument is " + std::to_string(bytes) + " bytes, over the limit of " +
                                      std::to_string(limit) + " (max-args-bytes)");
}

uint64_t MicrosecondsUntil(trident::Deadline deadline) {
  return deadline == trident::kNoDeadline ? 0 : wire::TimeoutUs(deadline, trident::Clock::now());
}

}  // namespace

void ClientCall::Finish(absl::StatusOr<trident::Reply>&& result) {
  if (done) return done(std::move(result));
  if (!result.ok()) return text_done(std::move(result).status());
  text_done(std::move(result->text));
}

void Router::Add(ClientCall&& call) {
  const size_t bytes = call.function.size() + call.call.args.size();
  if (bytes > wire::kMaxPayloadBytes) return call.Finish(ArgumentTooLong(bytes, wire::kMaxPayloadBytes));
  next_expiry_ = std::min(next_expiry_, call.call.deadline);
  AwaitRoute(call.id);
  Outstanding& added = calls_[call.id];
  static_cast<ClientCall&>(added) = std::move(call);
  if (bytes < kBatchBytes) return;
  added.alone_args_bytes = added.call.args.size();
  wire::Writer writer;
  writer.Write(added.function, {.args = std::move(added.call.args),
                                .bytes = added.call.bytes,
                                .typed_rows = added.call.typed_rows,
                                .trace = added.call.trace});
  added.alone = writer.Take();
}

void Router::Cancel(uint64_t id, const absl::Status& why) {
  const auto found = calls_.find(id);
  if (found == calls_.end()) return;
  if (const Outstanding& call = found->second; call.sent) Withdraw(call, *call.route);
  Finish(found, why);
}

void Router::Withdraw(const Outstanding& call, Route& from) {
  call.alone.Valid() ? from.CancelAlone(call.id) : from.batch().AddCancel(call.id);
}

trident::Deadline Router::Advance() {
  if (next_expiry_ != trident::kNoDeadline && next_expiry_ <= trident::Clock::now()) Expire();
  if (servers_.several() && next_tick_ <= trident::Clock::now()) Watch();
  if (!diverted_.empty()) Reassign();
  const trident::Deadline retry = unassigned_.empty() ? trident::kNoDeadline : Assign();
  for (Route& route : servers_.routes()) {
    if (route.open() && !route.writing()) Send(route);
  }
  servers_.Sweep();
  return std::min({retry, next_expiry_, servers_.several() ? next_tick_ : trident::kNoDeadline});
}

trident::Deadline Router::Assign() {
  const trident::Deadline retry = servers_.Connect();
  if (const absl::Status failure = wait_for_server_ ? absl::OkStatus() : servers_.Failure(); !failure.ok()) {
    for (const uint64_t id : std::exchange(unassigned_, {})) {
      const auto found = calls_.find(id);
      if (found != calls_.end()) Finish(found, found->second.lost() ? found->second.detour->lost : failure);
    }
    return trident::kNoDeadline;
  }
  for (Route* route = nullptr; const uint64_t id : unassigned_) {
    if (route == nullptr || servers_.several()) route = servers_.Pick();
    if (route == nullptr) return retry;
    if (const auto found = calls_.find(id); found != calls_.end()) Place(found, *route);
  }
  unassigned_.clear();
  return trident::kNoDeadline;
}

void Router::Place(Calls::iterator found, Route& route) {
  Outstanding& call = found->second;
  // The server could refuse it only after receiving all of it.
  if (call.alone_args_bytes > route.max_args_bytes()) {
    return Finish(found,
                  call.lost() ? call.detour->lost : ArgumentTooLong(call.alone_args_bytes, route.max_args_bytes()));
  }
  call.route = &route;
  ++route.outstanding;
  call.sent = call.alone.Valid();
  if (call.sent) {
    route.SendAlone(call.id, wire::WithTerms(call.alone, TermsOf(call)), call.call.deadline);
  } else {
    route.unsent.push_back(call.id);
  }
}

wire::Terms Router::TermsOf(const Outstanding& call) const {
  return {.repeat = call.origin() != nullptr || call.lost(), .one_of_several = servers_.several()};
}

void Router::Send(Route& route) {
  // If all of a server's calls travelled together, it and this client would take turns to wait for each other. As two
  // messages, each works on one half while the other works on the other.
  const bool halve = route.unsent.size() >= kFewestToHalve && route.unsent.size() >= route.outstanding;
  const size_t kept = halve ? route.unsent.size() / 2 : 0;
  for (; route.unsent.size() > kept && route.batch().size() < kBatchBytes; route.unsent.pop_front()) {
    const auto found = calls_.find(route.unsent.front());
    if (found == calls_.end()) continue;
    Outstanding& call = found->second;
    call.sent = true;
    route.batch().Add(call.function, call.call, call.id, MicrosecondsUntil(call.call.deadline), TermsOf(call));
  }
  if (route.batch().size() > 0) route.SendBatch();
}

std::vector<uint64_t> Router::IdsWhere(absl::FunctionRef<bool(const Outstanding&)> predicate) const {
  std::vector<uint64_t> ids;
  for (const auto& [id, call] : calls_) {
    if (predicate(call)) ids.push_back(id);
  }
  std::ranges::sort(ids);
  return ids;
}

void Router::Expire() {
  const trident::Deadline now = trident::Clock::now();
  for (const uint64_t id : IdsWhere([&](const Outstanding& call) { return call.call.deadline <= now; })) {
    const bool connected = calls_.at(id).route != nullptr || calls_.at(id).detour != nullptr;
    Cancel(id, absl::DeadlineExceededError(connected ? "the deadline passed"
                                                     : "the deadline passed before a server was reached"));
  }
  std::erase_if(unassigned_, [this](uint64_t id) { return !calls_.contains(id); });
  next_expiry_ = trident::kNoDeadline;
  for (const auto& entry : calls_) next_expiry_ = std::min(next_expiry_, entry.second.call.deadline);
  // One pass over all calls serves in place of a timer each; spacing the passes keeps their share of time small.
  next_expiry_ = std::max(next_expiry_, now + 10 * (trident::Clock::now() - now));
}

void Router::OnResponse(Link& link, wire::Response&& response) {
  const auto found = calls_.find(response.id);
  if (found == calls_.end()) return;
  Outstanding& call = found->second;
  if (call.route != &link && call.origin() != &link) return;
  if (response.send_elsewhere || response.not_begun) return OnSetback(link, found, std::move(response));
  if (call.route != &link) {
    if (call.sent) Withdraw(call, *call.route);
    --std::exchange(call.detour->origin, nullptr)->outstanding;
  }
  Finish(found, wire::ToResult(std::move(response)));
}

void Router::AwaitRoute(uint64_t id) {
  if (calls_.empty()) unassigned_.clear();
  if (unassigned_.empty()) servers_.NewRound();
  unassigned_.push_back(id);
}

void Router::Finish(Calls::iterator call, absl::StatusOr<trident::Reply>&& result) {
  if (call->second.route != nullptr) --call->second.route->outstanding;
  if (Route* origin = call->second.origin()) {
    --origin->outstanding;
    Withdraw(call->second, *origin);
  }
  call->second.Finish(std::move(result));
  calls_.erase(call);
}

bool Router::idle() {
  return calls_.empty() && std::ranges::none_of(servers_.routes(), [](Route& route) {
           return route.open() && (route.writing() || route.batch().size() > 0);
         });
}

void Router::Close(const absl::Status& why) {
  for (const uint64_t id : IdsWhere([](const Outstanding&) { return true; })) Finish(calls_.find(id), why);
  unassigned_.clear();
  diverted_.clear();
  next_tick_ = trident::kNoDeadline;
  for (Route& route : servers_.routes()) route.Abort();
}

}  // namespace drpc
