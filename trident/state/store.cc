#include "trident/state/store.h"

namespace trident {

std::shared_ptr<const Snapshot> StateStore::snapshot() const {
  const std::lock_guard lock(mutex_);
  return current_;
}

void StateStore::Commit(std::span<const Changes> changes) {
  const std::lock_guard turn(committing_);
  const std::shared_ptr<const Snapshot> previous = snapshot();
  auto next = std::make_shared<Snapshot>(*previous);
  for (size_t state = 0; state < changes.size(); ++state) {
    if (changes[state].cleared) (*next)[state].clear();
    if (changes[state].layer != nullptr) Push((*next)[state], changes[state].layer, collide_);
  }
  const std::lock_guard lock(mutex_);
  current_ = std::move(next);
}

}  // namespace trident
