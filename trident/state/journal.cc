#include "trident/state/journal.h"

#include <map>

#include "trident/state/disk_format.h"
#include "trident/state/sorted_changes.h"
#include "trident/state/trouble.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// A commit that nobody waits for is written after this long, or once this much is waiting.
constexpr std::chrono::milliseconds kLinger(100);
constexpr size_t kLingeringBytes = size_t{32} << 20;

}  // namespace

Journal::~Journal() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.Join();
}

void Journal::Use(Storage& storage) {
  const std::lock_guard lock(mutex_);
  thread_.Start([this] { Serve(); });
  storage_ = &storage;
}

void Journal::CheckHealth() const {
  const std::lock_guard lock(mutex_);
  if (!failure_.ok()) throw Error(failure_);
}

void Journal::Add(Store::Ticket ticket, std::vector<Write> writes, bool urgent, std::shared_ptr<const Snapshot> after) {
  std::unique_lock lock(mutex_);
  if (!failure_.ok()) return;
  if (writes.empty() && !writing_ && next_.last == 0) {
    hooks_.publish(ticket, std::move(after));
    return outcomes_.Settle(lock, ticket, absl::OkStatus());
  }
  for (Write& write : writes) {
    next_.bytes += write.layer != nullptr ? write.layer->bytes() : 0;
    next_.writes.push_back(std::move(write));
  }
  next_.after.swap(after);
  const bool first = std::exchange(next_.last, ticket) == 0;
  next_.urgent = next_.urgent || urgent || next_.bytes > kLingeringBytes;
  if (first || next_.urgent) changed_.notify_one();
}

void Journal::Await(Store::Ticket ticket, Outcomes::Done done, bool urgent) {
  std::unique_lock lock(mutex_);
  if (!outcomes_.Await(lock, ticket, std::move(done))) return;
  if (urgent && next_.last != 0 && !std::exchange(next_.urgent, true)) changed_.notify_one();
}

void Journal::Serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return next_.last != 0 || closing_; });
    if (next_.last == 0) return;
    changed_.wait_for(lock, kLinger, [this] { return next_.urgent || closing_; });
    Group group = std::exchange(next_, {});
    writing_ = true;
    lock.unlock();
    absl::Status outcome;
    try {
      Flush(group);
      hooks_.publish(group.last, std::move(group.after));
    } catch (...) {
      outcome = DiskFailure(std::string(CurrentFailure("").message()));
    }
    const Store::Ticket last = std::exchange(group, {}).last;
    lock.lock();
    failure_ = outcome;
    if (!outcome.ok()) next_ = {};
    outcomes_.Settle(lock, outcome.ok() ? last : Outcomes::kAll, outcome);
    writing_ = false;
    lock.unlock();
    if (outcome.ok()) hooks_.tidy(last);
    lock.lock();
  }
}

void Journal::Flush(const Group& group) const {
  if (group.writes.empty()) return;
  std::map<uint32_t, PendingChanges> states;
  for (const Write& write : group.writes) states[write.id].Add(write.cleared, write.layer);
  std::vector<std::pair<std::string, std::string>> ranges;
  SortedChanges sorted;
  for (const auto& [id, state] : states) {
    if (state.cleared) ranges.push_back(disk::RangeOf(id));
    if (const auto layer = state.AsOne(collide_)) sorted.Add(id, *layer);
  }
  storage_->Write(ranges, sorted.changes());
}

}  // namespace trident
