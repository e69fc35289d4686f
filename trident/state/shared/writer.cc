// What writers ask of a SharedWriter. writer_thread.cc has its own work.
#include "trident/state/shared/writer.h"

#include <algorithm>

#include "trident/error.h"

namespace trident {
namespace {

// A group that has this much is sent at once, and no writer is admitted until it is on its way.
constexpr size_t kFullKeys = 100'000;
constexpr size_t kFullBytes = size_t{32} << 20;

}  // namespace

SharedWriter::SharedWriter(std::shared_ptr<Link> link, Upkeep& upkeep, size_t cache_bytes, bool collide,
                           Ticket no_ticket)
    : link_(std::move(link)),
      upkeep_(upkeep),
      cache_(std::make_shared<EntryCache>(cache_bytes)),
      collide_(collide),
      maker_(link_, collide),
      last_ticket_(no_ticket),
      outcomes_(no_ticket) {}

SharedWriter::~SharedWriter() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.Join();
}

bool SharedWriter::full() const {
  size_t keys = 0;
  size_t bytes = 0;
  for (const auto& [table, changes] : next_.changes) {
    for (const auto& layer : changes.layers) keys += layer->size(), bytes += layer->bytes();
  }
  return keys >= kFullKeys || bytes >= kFullBytes;
}

bool SharedWriter::Acquire(KeyLocks::Request& request) {
  const std::lock_guard lock(mutex_);
  if (admitted_.contains(&request) || (phase_ == Phase::kOpen && waiting_.empty() && !full())) {
    admitted_.insert(&request);
    return locks_.Acquire(request);
  }
  thread_.Start([this] { Serve(); });
  if (std::ranges::find(waiting_, &request) == waiting_.end()) waiting_.push_back(&request);
  changed_.notify_one();
  return false;
}

bool SharedWriter::Join(KeyLocks::Request& request) {
  const std::lock_guard lock(mutex_);
  if (!admitted_.empty()) admitted_.insert(&request);
  return !admitted_.empty();
}

void SharedWriter::Release(KeyLocks::Request& request) {
  {
    const std::lock_guard lock(mutex_);
    std::erase(waiting_, &request);
    if (admitted_.erase(&request) == 0) return;
    last_used_ = Clock::now();
    if (admitted_.empty()) changed_.notify_one();
  }
  locks_.Release(request);
}

SharedWriter::Applied SharedWriter::Newest(GiveUp give_up) const {
  Applied applied{std::make_shared<SharedMoment>(link_, std::move(give_up))};
  const std::lock_guard lock(mutex_);
  if (phase_ == Phase::kFree || phase_ == Phase::kLost) return applied;
  applied.base->PinTo(cache_, mark_);
  applied.changes = sending_.changes;
  for (const auto& [table, changes] : next_.changes) {
    PendingChanges& all = applied.changes[table];
    if (changes.cleared) all = {.cleared = true};
    all.layers.insert(all.layers.end(), changes.layers.begin(), changes.layers.end());
  }
  return applied;
}

void SharedWriter::CheckLease() const {
  const std::lock_guard lock(mutex_);
  if (phase_ == Phase::kLost) throw Error(loss_);
}

Store::Ticket SharedWriter::Apply(const ChangesByTable& changes, const Commit& commit) {
  const std::lock_guard lock(mutex_);
  if (phase_ == Phase::kLost) throw Error(loss_);
  ChangesByTable all = next_.changes;
  for (const auto& [table, more] : changes) {
    PendingChanges& those = all[table];
    if (more.cleared) those = {.cleared = true};
    for (const auto& layer : more.layers) Push(those.layers, layer, those.cleared, commit.now, collide_);
  }
  next_.changes.swap(all);
  if (next_.last == 0) next_.since = Clock::now();
  next_.now = std::max(next_.now, commit.now);
  next_.urgent = next_.urgent || commit.urgent;
  // The thread is woken once the writers that are at work have left, so that they share the write and it can give up
  // the lease too; or else by the first who waits for it.
  return next_.last = ++last_ticket_;
}

void SharedWriter::Await(Ticket ticket, Outcomes::Done done, bool urgent) {
  Lock lock(mutex_);
  if (!outcomes_.Await(lock, ticket, std::move(done))) return;
  next_.urgent = next_.urgent || (urgent && next_.last != 0);
  changed_.notify_one();
}

}  // namespace trident
