#include "trident/state/shared/upkeep.h"

#include "trident/error.h"

namespace trident {
namespace {

constexpr std::chrono::milliseconds kRound(400);
constexpr std::chrono::milliseconds kChoreTime(1000);

// Whoever depends on a chore meets the same failure, and reports it.
void Try(const std::function<void(const GiveUp&)>& chore) try { chore(After(kChoreTime)); } catch (const Error&) {
  return;
}

}  // namespace

Upkeep::~Upkeep() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.Join();
}

void Upkeep::Hold(const std::string& lease, int64_t token) {
  const std::lock_guard lock(mutex_);
  Rouse();
  leases_[lease] = {token};
}

SharedDatabase::Lease Upkeep::Standing(const std::string& lease) const {
  const std::lock_guard lock(mutex_);
  const auto found = leases_.find(lease);
  return found == leases_.end() ? SharedDatabase::Lease() : SharedDatabase::Lease{true, found->second.wanted};
}

int64_t Upkeep::Drop(const std::string& lease) {
  const std::lock_guard lock(mutex_);
  const auto held = leases_.extract(lease);
  return held.empty() ? 0 : held.mapped().token;
}

void Upkeep::GiveBack(const std::string& lease) {
  const int64_t token = Drop(lease);
  if (token == 0) return;
  Try([&](const GiveUp& give_up) {
    link_->Use(Link::As::kOwner, give_up, [&](SharedDatabase& database) { return database.Keep(lease, token, {}); });
  });
}

void Upkeep::Watch(const std::shared_ptr<SharedMoment>& moment) {
  const std::lock_guard lock(mutex_);
  if (moments_.size() == moments_.capacity()) {
    std::erase_if(moments_, [](const auto& one) { return one.expired(); });
    moments_.reserve(2 * moments_.size());
  }
  moments_.push_back(moment);
  Rouse();
}

absl::Status Upkeep::trouble() {
  absl::Status trouble = link_->trouble();
  if (const std::lock_guard lock(mutex_); !trouble.ok()) Rouse();
  return trouble;
}

void Upkeep::Rouse() {
  thread_.Start([this] { Serve(); });
  if (!std::exchange(busy_, true)) changed_.notify_one();
}

void Upkeep::Serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return busy_ || closing_; });
    if (changed_.wait_for(lock, kRound, [this] { return closing_; })) return;
    std::erase_if(moments_, [](const auto& one) { return one.expired(); });
    const auto leases = leases_;
    const auto moments = moments_;
    lock.unlock();
    for (const auto& [lease, held] : leases) Renew(lease, held.token);
    if (!link_->trouble().ok()) {
      Try([&](const GiveUp& give_up) {
        link_->Use(Link::As::kOwner, give_up, [](SharedDatabase& database) { return database.Read({}); });
      });
    }
    // The rest get the next round, as the leases cannot wait.
    for (const GiveUp late = After(kChoreTime); const auto& weak : moments) {
      const std::shared_ptr<SharedMoment> moment = weak.lock();
      if (moment != nullptr && !late() && link_->trouble().ok())
        Try([&](const GiveUp& give_up) { moment->KeepAlive(give_up); });
    }
    lock.lock();
    busy_ = !leases_.empty() || !moments_.empty();
  }
}

void Upkeep::Renew(const std::string& lease, int64_t token) {
  Try([&](const GiveUp& give_up) {
    const SharedDatabase::Lease standing = link_->Use(
        Link::As::kOwner, give_up, [&](SharedDatabase& database) { return database.Keep(lease, token, kLeaseTime); });
    const std::lock_guard lock(mutex_);
    const auto found = leases_.find(lease);
    if (found == leases_.end() || found->second.token != token) return;
    found->second.wanted = standing.wanted;
    if (!standing.held) leases_.erase(found);
  });
}

}  // namespace trident
