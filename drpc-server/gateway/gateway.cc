#include "drpc-server/gateway/gateway.h"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "drpc-server/gateway/failure.h"
#include "drpc-server/gateway/running_call.h"
#include "trident/text.h"

namespace drpc {
namespace {

template <typename Map>
std::string SuggestKey(std::string_view name, const Map& map) {
  std::vector<std::string> keys;
  keys.reserve(map.size());
  for (const auto& entry : map) keys.push_back(entry.first);
  std::ranges::sort(keys);
  return trident::Suggest(name, keys);
}

}  // namespace

// The gateway as the `call` steps of one version see it.
class Gateway::Scope : public trident::Dispatcher {
 public:
  Scope(Gateway& gateway, Version& version, bool read_only)
      : gateway_(gateway), version_(version), read_only_(read_only) {}

  trident::Cancel Dispatch(std::string_view function, trident::Call call, trident::Done done) override {
    return gateway_.Start(&version_, read_only_, function, std::move(call), std::move(done));
  }

 private:
  Gateway& gateway_;
  Version& version_;
  bool read_only_;
};

class Gateway::Version : public std::enable_shared_from_this<Version> {
 public:
  Version(Gateway& gateway, std::string deployment, Functions functions)
      : deployment_(std::move(deployment)),
        scope_(gateway, *this, false),
        read_only_scope_(gateway, *this, true),
        functions_(std::move(functions)) {}

  const std::string& deployment() const { return deployment_; }
  const Functions& functions() const { return functions_; }
  Scope& scope(bool read_only) { return read_only ? read_only_scope_ : scope_; }

 private:
  std::string deployment_;
  Scope scope_;
  Scope read_only_scope_;
  Functions functions_;
};

trident::Cancel Gateway::Dispatch(std::string_view function, trident::Call call, trident::Done done) {
  return Start(nullptr, false, function, std::move(call), std::move(done));
}

trident::Cancel Gateway::DispatchReadOnly(std::string_view function, trident::Call call, trident::Done done) {
  return Start(nullptr, true, function, std::move(call), std::move(done));
}

trident::Cancel Gateway::Start(Version* from, bool read_only, std::string_view name, trident::Call&& call,
                               trident::Done&& done) {
  const auto refuse = [&](absl::Status why) {
    done(std::move(why));
    return nullptr;
  };
  const bool nested = from != nullptr;
  Route route = Resolve(from, name);
  if (route.function == nullptr) return refuse(NoSuchFunction(name, nested));
  if (read_only && route.function->writes_state()) {
    return refuse(Fail(Failure::kWritesState, "function " + trident::Quote(name) + " writes state"));
  }
  const trident::Deadline now = trident::Clock::now();
  if (absl::Status vetted = Vet(call, now); !vetted.ok()) return refuse(std::move(vetted));
  const size_t bytes = call.args.size();
  if (absl::Status entered = admission_.Enter(bytes, nested); !entered.ok()) return refuse(std::move(entered));

  if (call.deadline == trident::kNoDeadline) call.deadline = now + limits_.default_timeout;
  call.dispatcher = &route.version->scope(read_only);
  auto running = std::make_shared<RunningCall>(engine_, admission_, bytes, std::move(route.version), std::move(done));
  return RunningCall::Start(std::move(running), *route.function, std::move(call));
}

Gateway::Route Gateway::Resolve(Version* from, std::string_view name) const {
  if (from != nullptr) {
    const auto own = from->functions().find(name);
    if (own != from->functions().end()) return {from->shared_from_this(), own->second.get()};
  }
  const std::shared_lock lock(mutex_);
  const auto found = routes_.find(name);
  return found == routes_.end() ? Route() : found->second;
}

absl::Status Gateway::NoSuchFunction(std::string_view name, bool nested) const {
  if (!trident::IsUtf8(name)) {
    return absl::InvalidArgumentError("the function's name " + trident::Quote(name) + " is not valid UTF-8");
  }
  const std::shared_lock lock(mutex_);
  const std::string message =
      "no function " + trident::Quote(name) + (routes_.empty() ? "; nothing is deployed" : SuggestKey(name, routes_));
  // To the outer caller, whose function exists, a missing inner one is a failure of that function.
  return nested ? absl::NotFoundError(message) : Fail(Failure::kNoSuchFunction, message);
}

absl::Status Gateway::CheckArgsSize(size_t bytes) const {
  if (bytes <= limits_.max_args_bytes) return absl::OkStatus();
  return OverLimit("the argument", bytes, limits_.max_args_bytes, "max-args-bytes");
}

absl::Status Gateway::Vet(const trident::Call& call, trident::Deadline now) const {
  if (call.deadline <= now) return DeadlinePassed();
  if (absl::Status fits = CheckArgsSize(call.args.size()); !fits.ok()) return fits;
  if (call.bytes || trident::IsUtf8(call.args)) return absl::OkStatus();
  return absl::InvalidArgumentError("the argument is not valid UTF-8; send binary data as bytes");
}

std::shared_ptr<Function> Gateway::Find(std::string_view function) const {
  const Route route = Resolve(nullptr, function);
  return {route.version, route.function};
}

absl::Status Gateway::Install(const std::string& deployment, Functions functions,
                              const std::function<absl::Status(trident::Dispatcher&)>& prepare) {
  const auto version = std::make_shared<Version>(*this, deployment, std::move(functions));
  if (prepare) {
    std::shared_lock lock(mutex_);
    if (absl::Status free = CheckNamesAreFree(*version); !free.ok()) return free;
    lock.unlock();
    if (absl::Status prepared = prepare(version->scope(false)); !prepared.ok()) return prepared;
  }
  // Declared first, so that users' destructors run after the lock is released.
  std::shared_ptr<Version> old;
  const std::lock_guard lock(mutex_);
  if (absl::Status free = CheckNamesAreFree(*version); !free.ok()) return free;
  old = Unlink(deployment);
  deployments_.emplace(deployment, version);
  for (const auto& [name, function] : version->functions()) routes_.emplace(name, Route{version, function.get()});
  return absl::OkStatus();
}

absl::Status Gateway::Remove(const std::string& deployment) {
  std::shared_ptr<Version> old;
  const std::lock_guard lock(mutex_);
  old = Unlink(deployment);
  if (old != nullptr) return absl::OkStatus();
  return absl::NotFoundError("no deployment " + trident::Quote(deployment) + SuggestKey(deployment, deployments_));
}

absl::Status Gateway::CheckNamesAreFree(const Version& version) const {
  for (const auto& entry : version.functions()) {
    const auto held = routes_.find(entry.first);
    if (held == routes_.end() || held->second.version->deployment() == version.deployment()) continue;
    return absl::AlreadyExistsError("function " + trident::Quote(entry.first) + " belongs to deployment " +
                                    trident::Quote(held->second.version->deployment()));
  }
  return absl::OkStatus();
}

std::shared_ptr<Gateway::Version> Gateway::Unlink(const std::string& deployment) {
  auto node = deployments_.extract(deployment);
  if (node.empty()) return nullptr;
  for (const auto& entry : node.mapped()->functions()) routes_.erase(entry.first);
  return std::move(node.mapped());
}

}  // namespace drpc
