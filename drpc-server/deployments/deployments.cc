#include "drpc-server/deployments/deployments.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "absl/strings/ascii.h"
#include "trident/plan.h"
#include "trident/text.h"
#include "trident/topology.h"
#include "trident/topology_file.h"

namespace drpc {
namespace {

class PlanFunction final : public Function {
 public:
  explicit PlanFunction(std::shared_ptr<const trident::Plan> plan) : plan_(std::move(plan)) {}

  bool writes_state() const override { return plan_->writes_state(); }
  trident::Cancel Start(trident::Call call, trident::Done done) override {
    return plan_->Start(std::move(call), std::move(done));
  }

 private:
  std::shared_ptr<const trident::Plan> plan_;
};

absl::Status CheckName(const std::string& name) {
  const auto allowed = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '-'; };
  if (!name.empty() && absl::ascii_isalnum(name[0]) && std::ranges::all_of(name, allowed)) return absl::OkStatus();
  return absl::InvalidArgumentError("the deployment's name " + trident::Quote(name) +
                                    " must be a letter or digit followed by letters, digits, _ and -");
}

absl::Status InFile(const std::string& path, const absl::Status& status) {
  const std::string message(status.message());
  return status.ok() || message.starts_with(path + ":") ? status : absl::Status(status.code(), path + ": " + message);
}

}  // namespace

absl::Status Deployments::Deploy(const std::string& name, const trident::Topology& topology) {
  if (absl::Status named = CheckName(name); !named.ok()) return named;
  const auto compiled = topology.Compile(gateway_.engine());
  if (!compiled.ok()) return compiled.status();
  Functions functions;
  for (const auto& plan : (*compiled)->functions()) functions[plan->name()] = std::make_shared<PlanFunction>(plan);

  const std::lock_guard lock(mutex_);
  return gateway_.Install(name, functions,
                          [&](trident::Dispatcher& dispatcher) { return (*compiled)->Load(&dispatcher); });
}

absl::Status Deployments::DeployFile(const std::string& path, const std::map<std::string, std::string>& arguments) {
  const auto file = trident::ReadTopologyFile({.path = path, .arguments = arguments});
  return file.ok() ? InFile(path, Deploy(file->name, file->topology)) : file.status();
}

absl::Status Deployments::DeployFiles(std::span<const std::string> paths) {
  std::map<std::string, std::string> path_by_name;
  for (const std::string& path : paths) {
    const auto file = trident::ReadTopologyFile({.path = path});
    if (!file.ok()) return file.status();
    if (const std::string& first = path_by_name.emplace(file->name, path).first->second; first != path) {
      return InFile(path, absl::InvalidArgumentError("its name " + trident::Quote(file->name) + " is also that of " +
                                                     first + "; give each file its own `name`"));
    }
    if (absl::Status deployed = Deploy(file->name, file->topology); !deployed.ok()) return InFile(path, deployed);
  }
  return absl::OkStatus();
}

absl::Status Deployments::Undeploy(const std::string& name) {
  const std::lock_guard lock(mutex_);
  gateway_.Remove(name);
  return absl::OkStatus();
}

}  // namespace drpc
