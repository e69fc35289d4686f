// Which servers an Admin stands for.
#include <algorithm>

#include "client/admin/rpc.h"
#include "client/wire/resolve.h"

namespace drpc {

absl::StatusOr<wire::Endpoint> Admin::Target::Only() const {
  if (!endpoints.ok()) return endpoints.status();
  const auto found = endpoints->size() == 1 ? wire::Resolve(endpoints->front()) : endpoints;
  if (!found.ok())
    return wire::CannotReach({endpoints->front().address + ": " + std::string(found.status().message())});
  if (found->size() == 1) return found->front();
  return absl::InvalidArgumentError("this is for one server, not " + std::to_string(found->size()) +
                                    "; use Admin::Each");
}

std::shared_ptr<grpc::Channel> Admin::Target::Connect(const wire::Endpoint& endpoint) const {
  const std::lock_guard lock(mutex);
  if (channel == nullptr || channel->GetState(false) != GRPC_CHANNEL_READY) channel = endpoint.Connect(haste);
  return channel;
}

std::vector<std::shared_ptr<const Admin::Target>> Admin::Target::Members() const {
  if (!endpoints.ok()) return {};
  std::vector<wire::Endpoint> servers;
  for (const wire::Endpoint& listed : *endpoints)
    wire::AddDistinct(wire::Resolve(listed).value_or(std::vector{listed}), servers);
  const auto address_of = [](const auto& member) { return member->endpoints->front().address; };
  const std::lock_guard lock(mutex);
  // A name that is down to one server has not become a single server.
  if (servers.size() == 1 && endpoints->size() == 1 && members.empty()) return {};
  if (std::ranges::equal(servers, members, {}, &wire::Endpoint::address, address_of)) return members;
  members.clear();
  for (const wire::Endpoint& server : servers)
    members.push_back(std::make_shared<Target>(std::vector{server}, wire::Haste::kAlways));
  return members;
}

std::vector<Admin> Admin::Each() const {
  std::vector<Admin> each;
  for (const std::shared_ptr<const Target>& member : target_->Members()) each.push_back(Admin(member));
  if (each.empty()) each.push_back(*this);
  return each;
}

std::string Admin::address() const {
  std::string all;
  for (const wire::Endpoint& endpoint : target_->endpoints.value_or(std::vector<wire::Endpoint>())) {
    all += (all.empty() ? "" : ",") + endpoint.address;
  }
  return all;
}

}  // namespace drpc
