#include "trident/state/turn.h"

#include <future>

#include "absl/cleanup/cleanup.h"
#include "trident/state/trouble.h"

namespace trident {

Turn::Turn(Store& store, KeyLocks::Request request, const GiveUp& give_up)
    : store_(store), request_(std::move(request)) {
  constexpr std::chrono::milliseconds kCheck(50);
  const auto woken = std::make_shared<std::promise<void>>();
  const std::future<void> granted = woken->get_future();
  request_.wake = [woken] { woken->set_value(); };
  absl::Cleanup leave = [this] { store_.Release(request_); };
  const GiveUp late = After(kPatience);
  while (!store_.Acquire(request_)) {
    if (granted.wait_for(kCheck) == std::future_status::ready || !store_.shares(request_.slot)) continue;
    if (!late() && !(give_up && give_up())) continue;
    const absl::Status trouble = store_.trouble(request_.slot);
    throw trouble.ok() ? Outage("other writers keep it busy") : Error(trouble);
  }
  std::move(leave).Cancel();
}

}  // namespace trident
