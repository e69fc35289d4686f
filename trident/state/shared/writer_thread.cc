// A SharedWriter's thread: it takes the lease, admits writers, sends their commits and passes the lease on.
#include <algorithm>

#include "trident/state/shared/writer.h"
#include "trident/state/trouble.h"
#include "trident/text/message.h"

namespace trident {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kLongestPoll(8);
// The lease is kept this long after it was last used, in case it soon is again.
constexpr milliseconds kIdleTime(20);
// A commit that nobody waits for may wait for others, and so may another process for the lease: about twice as long as
// a write takes, so that writing is a small part of a process's turn.
constexpr milliseconds kShortestLinger(100);
constexpr milliseconds kLongestLinger(1000);
constexpr milliseconds kShortestSlice(2);
constexpr milliseconds kLongestSlice(400);
// A database gets this much longer for each entry of a write.
constexpr std::chrono::microseconds kEntryTime(100);

std::string Writing() { return std::string(SharedDatabase::kWriting); }

}  // namespace

void SharedWriter::Serve() {
  Lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return !waiting_.empty() || closing_; });
    if (waiting_.empty()) return;
    if (!Take(lock)) continue;
    Admit(lock);
    if (phase_ == Phase::kOpen) Hold(lock);
    changed_.wait(lock, [this] { return admitted_.empty(); });
    phase_ = Phase::kFree;
  }
}

// Returns false if all who wanted it have left.
bool SharedWriter::Take(Lock& lock) {
  token_ = RandomToken();
  const GiveUp unwanted = [this] {
    const std::lock_guard asking(mutex_);
    return waiting_.empty();
  };
  const auto take = [this](SharedDatabase& database) {
    return database.Take(SharedDatabase::kWriting, token_, kLeaseTime, true);
  };
  lock.unlock();
  try {
    SharedDatabase::Lease lease;
    for (milliseconds pause(1); !(lease = link_->Use(Link::As::kOwner, unwanted, take)).held;
         pause = std::min(pause + milliseconds(1), kLongestPoll)) {
      if (unwanted()) throw Outage("another process has the lease");
      std::this_thread::sleep_for(pause);
    }
    upkeep_.Hold(Writing(), token_);
    const EntryCache::Mark mark = cache_->Resume(lease.head);
    lock.lock();
    // One who has written since our last turn is likely to again, and would wait while the lease lay idle here.
    wanted_ = lease.wanted || mark.run != mark_.run;
    mark_ = mark;
    phase_ = Phase::kOpen;
  } catch (...) {
    lock.lock();
    loss_ = CurrentFailure("");
    if (IsUnwritten(loss_)) return false;
    phase_ = Phase::kLost;
  }
  return true;
}

void SharedWriter::Admit(Lock& lock) {
  std::vector<std::function<void()>> wakes;
  for (KeyLocks::Request* request : std::exchange(waiting_, {})) {
    admitted_.insert(request);
    if (locks_.Acquire(*request)) wakes.push_back(request->wake);
  }
  lock.unlock();
  for (const auto& wake : std::exchange(wakes, {})) wake();
  lock.lock();
}

void SharedWriter::Hold(Lock& lock) {
  const Clock::time_point slice_end =
      Clock::now() + std::clamp<Clock::duration>(2 * flush_time_, kShortestSlice, kLongestSlice);
  while (phase_ != Phase::kLost) {
    const Clock::time_point now = Clock::now();
    // The renewals are all that tells a process whose writers are slow that others are waiting.
    const SharedDatabase::Lease standing = upkeep_.Standing(Writing());
    wanted_ = wanted_ || standing.wanted || !standing.held;
    const bool idle = admitted_.empty() && (waiting_.empty() || phase_ == Phase::kClosing);
    const bool drained = idle && (next_.last == 0 ? now >= last_used_ + kIdleTime : wanted_ && next_.urgent);
    if (closing_ || drained || (wanted_ && now >= slice_end)) phase_ = Phase::kClosing;
    const bool leaving = phase_ == Phase::kClosing && admitted_.empty();
    const Clock::time_point linger_end =
        next_.since + std::clamp<Clock::duration>(2 * flush_time_, kShortestLinger, kLongestLinger);
    if (next_.last != 0 &&
        (leaving || next_.urgent || full() || (now >= linger_end && !wanted_) || now >= next_.since + kLongestLinger)) {
      Flush(lock, leaving);
      if (leaving) return;
    } else if (leaving) {
      phase_ = Phase::kFree;
      lock.unlock();
      upkeep_.GiveBack(Writing());
      lock.lock();
      return;
    } else if (phase_ == Phase::kOpen && !waiting_.empty()) {
      Admit(lock);
    } else {
      Clock::time_point wake_at = now + kIdleTime;
      for (const Clock::time_point due : {slice_end, linger_end, last_used_ + kIdleTime}) {
        if (due > now) wake_at = std::min(wake_at, due);
      }
      changed_.wait_until(lock, wake_at);
    }
  }
}

void SharedWriter::Flush(Lock& lock, bool give_up_lease) {
  sending_ = std::exchange(next_, {});
  if (phase_ == Phase::kOpen) Admit(lock);
  EntryCache::Mark mark = mark_;
  lock.unlock();
  const Clock::time_point start = Clock::now();
  absl::Status outcome;
  try {
    wanted_ = Send(sending_, give_up_lease, mark) || wanted_;
    flush_time_ = Clock::now() - start;
    if (give_up_lease) upkeep_.Drop(Writing());
  } catch (...) {
    outcome = CurrentFailure("");
    cache_->Forget();
    upkeep_.GiveBack(Writing());
  }
  lock.lock();
  mark_ = mark;
  const Ticket sent = std::exchange(sending_, {}).last;
  if (outcome.ok()) {
    if (give_up_lease) phase_ = Phase::kFree;
    return outcomes_.Settle(lock, sent, outcome);
  }
  phase_ = Phase::kLost;
  const Error after_it = Conflict("a write before this one has failed");
  loss_ = IsUnwritten(outcome) ? outcome : absl::Status(after_it.code(), after_it.what());
  const Ticket unsent = std::exchange(next_, {}).last;
  outcomes_.Settle(lock, sent, outcome);
  if (unsent != 0) outcomes_.Settle(lock, unsent, loss_);
}

bool SharedWriter::Send(const Group& group, bool give_up_lease, EntryCache::Mark& mark) {
  SharedDatabase::Write write{id_, token_, mark.head, RandomToken(), give_up_lease ? milliseconds(0) : kLeaseTime};
  SharedMoment before(link_, nullptr);
  before.PinTo(cache_, mark);
  maker_.Make(group.changes, group.now, before, write);
  milliseconds patience = kPatience;
  for (const auto& table : write.tables) patience += duration_cast<milliseconds>(kEntryTime * table.entries.size());
  SharedDatabase::Lease answer;
  size_t attempts = 0;
  try {
    answer = link_->Use(Link::As::kOwner, After(patience), [&](SharedDatabase& database) {
      ++attempts;
      return database.Commit(write);
    });
  } catch (const Error& error) {
    if (attempts > 1 || error.code() == absl::StatusCode::kUnavailable) throw InDoubt(error.what());
    throw;
  }
  if (!answer.held) throw Conflict("this server's turn to write had passed");
  mark = cache_->Advance(write);
  return answer.wanted;
}

}  // namespace trident
