#include "client/wire/names.h"

#include <algorithm>
#include <thread>

#include "client/wire/resolve.h"

namespace drpc::wire {
namespace {

// How soon a name is looked up again: while no server is serving, and while one is.
constexpr std::chrono::milliseconds kRetry(500);
constexpr std::chrono::milliseconds kAge(5000);
// How soon it is seen that a look-up has ended.
constexpr std::chrono::milliseconds kCheck(1);

}  // namespace

Names::Names(const std::vector<Endpoint>& listed) {
  for (const Endpoint& endpoint : listed) {
    Entry& entry = entries_.emplace_back(endpoint, IsName(endpoint));
    if (!entry.is_name) entry.found = std::vector{endpoint};
  }
}

bool Names::Refresh(bool serving) {
  const std::chrono::milliseconds age = serving ? kAge : kRetry;
  bool ended = false;
  for (Entry& entry : entries_) {
    if (!entry.is_name) continue;
    if (!entry.lookup.valid()) {
      if (entry.found_at != trident::Deadline() && trident::Clock::now() - entry.found_at < age) continue;
      std::packaged_task<Found()> task([listed = entry.listed] { return Resolve(listed); });
      entry.lookup = task.get_future();
      // A look-up cannot be cancelled, and must not hold up the client's end.
      std::thread(std::move(task)).detach();
    } else if (entry.lookup.wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
      if (Found found = entry.lookup.get(); found.ok() || !entry.found.ok()) entry.found = std::move(found);
      entry.found_at = trident::Clock::now();
      ended = true;
    }
  }
  return ended;
}

bool Names::looking() const {
  return std::ranges::any_of(entries_, [](const Entry& entry) { return entry.lookup.valid(); });
}

std::chrono::milliseconds Names::patience() const { return looking() ? kCheck : kRetry; }

std::vector<Endpoint> Names::servers() const {
  std::vector<Endpoint> all;
  for (const Entry& entry : entries_) {
    if (entry.found.ok()) AddDistinct(*entry.found, all);
  }
  return all;
}

std::vector<std::string> Names::failures() const {
  std::vector<std::string> all;
  for (const Entry& entry : entries_) {
    if (!entry.found.ok()) all.push_back(entry.listed.address + ": " + std::string(entry.found.status().message()));
  }
  return all;
}

}  // namespace drpc::wire
