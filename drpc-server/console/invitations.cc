#include "drpc-server/console/invitations.h"

#include <algorithm>

#include "drpc-server/gateway/secret.h"

namespace drpc::console {
namespace {

constexpr std::chrono::minutes kLifetime(1);

}  // namespace

void Invitations::OpenOn(int http_port) {
  const std::lock_guard lock(mutex_);
  http_port_ = http_port;
}

absl::StatusOr<std::shared_ptr<const Invitations::Invitation>> Invitations::Invite() {
  const std::lock_guard lock(mutex_);
  if (http_port_ == 0) return absl::FailedPreconditionError("the server has no console, as its --http-port is closed");
  DropExpired();
  return open_.emplace_back(
      std::make_shared<Invitation>(Invitation{NewSecret(), trident::Clock::now() + kLifetime, http_port_}));
}

bool Invitations::Await(const Invitation& invitation, std::chrono::milliseconds wait) {
  std::unique_lock lock(mutex_);
  return redeemed_.wait_for(lock, wait, [&] { return invitation.used; });
}

bool Invitations::Redeem(std::string_view ticket) {
  const std::lock_guard lock(mutex_);
  DropExpired();
  const auto found = std::ranges::find_if(open_, [&](const auto& open) { return IsSameSecret(open->ticket, ticket); });
  if (found == open_.end()) return false;
  (*found)->used = true;
  open_.erase(found);
  redeemed_.notify_all();
  return true;
}

void Invitations::DropExpired() {
  while (!open_.empty() && open_.front()->expiry <= trident::Clock::now()) open_.pop_front();
}

}  // namespace drpc::console
