#include "trident/state/locks.h"

#include <algorithm>

namespace trident {

bool KeyLocks::TryGrant(Request& request) {
  if (whole_store_held_ || (request.whole_store && holders_ != 0)) return false;
  if (std::ranges::any_of(request.keys, [this](uint64_t key) { return held_.contains(key); })) return false;
  held_.insert(request.keys.begin(), request.keys.end());
  whole_store_held_ = request.whole_store;
  ++holders_;
  request.granted = true;
  return true;
}

bool KeyLocks::IsNext(const Request& request) {
  const std::lock_guard lock(mutex_);
  return whole_store_held_ && !request.granted && queue_.empty();
}

bool KeyLocks::Acquire(Request& request) {
  const std::lock_guard lock(mutex_);
  if (request.granted || request.queued) return request.granted;
  // Nothing overtakes a request for the whole store, which would otherwise never find it free.
  if (whole_store_queued_ == 0 && TryGrant(request)) return true;
  queue_.push_back(&request);
  request.queued = true;
  whole_store_queued_ += request.whole_store ? 1 : 0;
  return false;
}

void KeyLocks::Release(Request& request) {
  std::vector<std::function<void()>> wakes;
  std::unique_lock lock(mutex_);
  const auto dequeue = [this](std::list<Request*>::iterator place) {
    (*place)->queued = false;
    whole_store_queued_ -= (*place)->whole_store ? 1 : 0;
    return queue_.erase(place);
  };
  if (request.queued) dequeue(std::ranges::find(queue_, &request));
  if (request.granted) {
    for (const uint64_t key : request.keys) held_.erase(key);
    whole_store_held_ = false;
    --holders_;
    request.granted = false;
  }
  for (auto next = queue_.begin(); next != queue_.end();) {
    if (TryGrant(**next)) {
      wakes.push_back((*next)->wake);
      next = dequeue(next);
    } else if ((*next)->whole_store) {
      break;
    } else {
      ++next;
    }
  }
  lock.unlock();
  for (const auto& wake : wakes) wake();
}

}  // namespace trident
