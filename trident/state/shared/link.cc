#include "trident/state/shared/link.h"

#include <algorithm>
#include <random>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "trident/state/trouble.h"

namespace trident {
namespace {

using std::chrono::milliseconds;

constexpr size_t kMostReaders = 8;
constexpr milliseconds kCheck(50);
constexpr milliseconds kLongestPause(200);
constexpr milliseconds kSlow(2000);
// A connection that is silent for this long may be dead, so another is tried, and is given twice as long.
constexpr milliseconds kFirstSilence(4000);

absl::Status StatusOf(const Error& error) { return {error.code(), error.what()}; }

}  // namespace

int64_t RandomToken() {
  thread_local std::random_device random;
  return std::uniform_int_distribution<int64_t>(1)(random);
}

void Link::Repeat(As as, const GiveUp& give_up, const std::function<void(SharedDatabase&)>& act) {
  milliseconds silence = kFirstSilence;
  // The first failure may be only that of a connection from before a restart.
  for (milliseconds pause(0);; pause = std::min(2 * pause + milliseconds(10), kLongestPause)) {
    const GiveUp silent = After(silence);
    try {
      return Attempt(as, [&] { return silent() || give_up(); }, act);
    } catch (const Error& error) {
      if (error.code() != absl::StatusCode::kUnavailable) throw;
      const Error outage = Outage(error.what());
      Note(StatusOf(outage));
      if (give_up()) throw Error(StatusOf(outage));
      if (silent()) silence *= 2;
      CloseIdle();
    }
    std::this_thread::sleep_for(pause);
  }
}

void Link::Attempt(As as, const GiveUp& give_up, const std::function<void(SharedDatabase&)>& act) {
  std::unique_lock lock(mutex_);
  while (as == As::kReader && !freed_.wait_for(lock, kCheck, [this] { return readers_ < kMostReaders; })) {
    lock.unlock();
    if (give_up()) throw Error(absl::StatusCode::kUnavailable, "all connections are waiting for answers");
    lock.lock();
  }
  const size_t reader = as == As::kReader ? 1 : 0;
  readers_ += reader;
  std::unique_ptr<SharedDatabase> database;
  if (!idle_.empty()) {
    database = std::move(idle_.back());
    idle_.pop_back();
  }
  lock.unlock();
  const absl::Cleanup leave = [&] {
    const std::lock_guard leaving(mutex_);
    readers_ -= reader;
    freed_.notify_one();
  };
  if (database == nullptr) database = connect_();
  database->give_up = [this, &give_up, slow = After(kSlow)] {
    if (slow()) Note(StatusOf(Outage("it is slow to answer")));
    return give_up();
  };
  act(*database);
  const std::lock_guard done(mutex_);
  trouble_ = absl::OkStatus();
  idle_.push_back(std::move(database));
}

void Link::Note(absl::Status trouble) {
  const std::lock_guard lock(mutex_);
  trouble_ = std::move(trouble);
}

absl::Status Link::trouble() const {
  const std::lock_guard lock(mutex_);
  return trouble_;
}

void Link::CloseIdle() {
  std::vector<std::unique_ptr<SharedDatabase>> closed;
  const std::lock_guard lock(mutex_);
  closed.swap(idle_);
}

}  // namespace trident
