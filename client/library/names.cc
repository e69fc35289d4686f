#include "client/library/names.h"

#include <algorithm>
#include <thread>

#include "client/wire/resolve.h"

namespace drpc {

Names::Names(const std::vector<wire::Endpoint>& listed) {
  for (const wire::Endpoint& endpoint : listed) {
    Entry& entry = entries_.emplace_back(endpoint, wire::IsName(endpoint));
    if (!entry.is_name) entry.found = std::vector{endpoint};
  }
}

bool Names::Refresh(trident::Clock::duration age) {
  bool ended = false;
  for (Entry& entry : entries_) {
    if (!entry.is_name) continue;
    if (!entry.lookup.valid()) {
      if (entry.found_at != trident::Deadline() && trident::Clock::now() - entry.found_at < age) continue;
      std::packaged_task<Found()> task([listed = entry.listed] { return wire::Resolve(listed); });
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

std::vector<wire::Endpoint> Names::servers() const {
  std::vector<wire::Endpoint> all;
  for (const Entry& entry : entries_) {
    if (entry.found.ok()) wire::AddDistinct(*entry.found, all);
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

}  // namespace drpc
