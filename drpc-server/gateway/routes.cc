#include "drpc-server/gateway/routes.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "trident/text.h"

namespace drpc {

Routes::Route Routes::Resolve(Group* from, std::string_view name) const {
  if (from != nullptr) {
    const auto own = from->targets.find(name);
    if (own != from->targets.end()) return {from->shared_from_this(), &own->second};
  }
  const std::shared_lock lock(mutex_);
  if (const auto found = deployed_.find(name); found != deployed_.end()) return found->second;
  const auto found = fallbacks_.find(name);
  return found == fallbacks_.end() ? Route() : found->second;
}

std::vector<std::string> Routes::Names() const {
  std::vector<std::string> names;
  const std::shared_lock lock(mutex_);
  for (const Table* table : {&deployed_, &fallbacks_}) {
    for (const auto& entry : *table) names.push_back(entry.first);
  }
  std::ranges::sort(names);
  return names;
}

absl::Status Routes::Install(const std::shared_ptr<Group>& group, const std::function<absl::Status()>& prepare) {
  std::shared_ptr<Group> old;
  std::unique_lock lock(mutex_);
  if (absl::Status free = CheckNamesAreFree(*group); !free.ok()) return free;
  preparing_.push_back(group.get());
  lock.unlock();
  absl::Status prepared = prepare();
  lock.lock();
  std::erase(preparing_, group.get());
  if (!prepared.ok()) return prepared;

  old = Unlink(group->deployment);
  deployments_.emplace(group->deployment, group);
  for (const auto& [name, target] : group->targets) deployed_.emplace(name, Route{group, &target});
  return absl::OkStatus();
}

void Routes::Remove(const std::string& deployment) {
  std::shared_ptr<Group> old;
  const std::lock_guard lock(mutex_);
  old = Unlink(deployment);
}

void Routes::SetFallback(const std::string& name, const std::shared_ptr<Group>& group) {
  Table::node_type old;
  const std::lock_guard lock(mutex_);
  old = fallbacks_.extract(name);
  if (group != nullptr) fallbacks_.emplace(name, Route{group, &group->targets.at(name)});
}

absl::Status Routes::CheckNamesAreFree(const Group& group) const {
  for (const auto& entry : group.targets) {
    const Group* holder = nullptr;
    if (const auto held = deployed_.find(entry.first); held != deployed_.end()) holder = held->second.group.get();
    for (const Group* other : preparing_) {
      if (other->targets.contains(entry.first)) holder = other;
    }
    if (holder == nullptr || holder->deployment == group.deployment) continue;
    return absl::AlreadyExistsError("function " + trident::Quote(entry.first) + " belongs to deployment " +
                                    trident::Quote(holder->deployment));
  }
  return absl::OkStatus();
}

std::shared_ptr<Routes::Group> Routes::Unlink(const std::string& deployment) {
  auto node = deployments_.extract(deployment);
  if (node.empty()) return nullptr;
  for (const auto& entry : node.mapped()->targets) deployed_.erase(entry.first);
  return std::move(node.mapped());
}

}  // namespace drpc
