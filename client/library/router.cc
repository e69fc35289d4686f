#include "client/library/router.h"

#include <algorithm>
#include <utility>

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
  if (deadline == trident::kNoDeadline) return 0;
  return std::max<int64_t>(std::chrono::ceil<std::chrono::microseconds>(deadline - trident::Clock::now()).count(), 1);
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
  writer.Write(added.function, {std::move(added.call.args), added.call.bytes, added.call.typed_rows});
  added.alone = writer.Take();
}

void Router::Cancel(uint64_t id, const absl::Status& why) {
  const auto found = calls_.find(id);
  if (found == calls_.end()) return;
  if (const Outstanding& call = found->second; call.sent && call.alone.Valid()) {
    call.route->CancelAlone(id);
  } else if (call.sent) {
    call.route->batch().AddCancel(id);
  }
  Finish(found, why);
}

trident::Deadline Router::Advance() {
  if (next_expiry_ != trident::kNoDeadline && next_expiry_ <= trident::Clock::now()) Expire();
  const trident::Deadline retry = unassigned_.empty() ? trident::kNoDeadline : Assign();
  for (Route& route : servers_.routes()) {
    if (route.open() && !route.writing()) Send(route);
  }
  servers_.Sweep();
  return std::min(retry, next_expiry_);
}

trident::Deadline Router::Assign() {
  if (const absl::Status failure = wait_for_server_ ? absl::OkStatus() : servers_.Failure(); !failure.ok()) {
    for (const uint64_t id : std::exchange(unassigned_, {})) Cancel(id, failure);
    return trident::kNoDeadline;
  }
  const trident::Deadline retry = servers_.Connect();
  for (const uint64_t id : unassigned_) {
    Route* route = servers_.Pick();
    if (route == nullptr) return retry;
    const auto found = calls_.find(id);
    if (found == calls_.end()) continue;
    Outstanding& call = found->second;
    // The server could refuse it only after receiving all of it.
    if (call.alone_args_bytes > route->max_args_bytes()) {
      Finish(found, ArgumentTooLong(call.alone_args_bytes, route->max_args_bytes()));
      continue;
    }
    call.route = route;
    ++route->outstanding;
    call.sent = call.alone.Valid();
    if (call.sent) {
      route->SendAlone(id, call.alone, call.call.deadline);
    } else {
      route->unsent.push_back(id);
    }
  }
  unassigned_.clear();
  return trident::kNoDeadline;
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
    route.batch().Add(call.function, call.call, call.id, MicrosecondsUntil(call.call.deadline), {});
  }
  if (route.batch().size() > 0) route.SendBatch();
}

template <typename Predicate>
std::vector<uint64_t> Router::IdsWhere(Predicate predicate) const {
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
    const bool connected = calls_.at(id).route != nullptr;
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
  if (found == calls_.end() || found->second.route != &link) return;
  if (!response.send_elsewhere) return Finish(found, wire::ToResult(std::move(response)));
  servers_.Retire(link, absl::OkStatus());
  Unassign(found->second);
}

void Router::OnEnded(Link& link, const absl::Status& status) {
  servers_.Retire(link, status);
  const absl::Status lost = absl::UnavailableError("the connection to " + link.address() + " was lost (" +
                                                   std::string(status.message()) + "); the call may have run");
  for (const uint64_t id : IdsWhere([&](const Outstanding& call) { return call.route == &link; })) {
    const auto found = calls_.find(id);
    if (found->second.alone.Valid()) continue;
    if (found->second.sent && !status.ok()) {
      Finish(found, lost);
    } else {
      Unassign(found->second);
    }
  }
}

void Router::Unassign(Outstanding& call) {
  --std::exchange(call.route, nullptr)->outstanding;
  call.sent = false;
  AwaitRoute(call.id);
}

void Router::AwaitRoute(uint64_t id) {
  if (calls_.empty()) unassigned_.clear();
  if (unassigned_.empty()) servers_.NewRound();
  unassigned_.push_back(id);
}

void Router::Finish(Calls::iterator call, absl::StatusOr<trident::Reply>&& result) {
  if (call->second.route != nullptr) --call->second.route->outstanding;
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
  for (Route& route : servers_.routes()) route.Abort();
}

}  // namespace drpc
