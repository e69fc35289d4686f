#include "drpc-server/gateway/gateway.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "drpc-server/gateway/failure.h"
#include "drpc-server/gateway/running_call.h"
#include "trident/text.h"

namespace drpc {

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

class Gateway::Version final : public Routes::Group {
 public:
  explicit Version(Gateway& gateway) : scope_(gateway, *this, false), read_only_scope_(gateway, *this, true) {}

  Scope& scope(bool read_only) { return read_only ? read_only_scope_ : scope_; }

 private:
  Scope scope_;
  Scope read_only_scope_;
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
  if (access_.restricts_calls()) {
    if (absl::Status allowed = access_.CheckCall(call.caller, name); !allowed.ok()) return refuse(std::move(allowed));
  }
  Routes::Route route = routes_.Resolve(from, name);
  if (route.target == nullptr && !nested && draining())
    return refuse(ShuttingDown());
  if (route.target == nullptr) return refuse(NoSuchFunction(name, call.caller, nested));
  Function& function = *route.target->function;
  if (read_only && function.writes_state()) {
    return refuse(Fail(Failure::kWritesState, "function " + trident::Quote(name) + " writes state"));
  }
  const trident::Deadline now = trident::Clock::now();
  if (absl::Status vetted = Vet(call, now); !vetted.ok()) return refuse(std::move(vetted));
  const size_t bytes = call.args.size();
  Admission::Share& share = route.target->usage->share;
  if (absl::Status entered = admission_.Enter(share, bytes, nested); !entered.ok()) return refuse(std::move(entered));

  if (call.deadline == trident::kNoDeadline) call.deadline = now + limits_.default_timeout;
  call.dispatcher = &static_cast<Version&>(*route.group).scope(read_only);
  auto running =
      std::make_shared<RunningCall>(engine_, admission_, share, bytes, std::move(route.group), std::move(done));
  return RunningCall::Start(std::move(running), function, std::move(call));
}

absl::Status Gateway::NoSuchFunction(std::string_view name, std::string_view caller, bool nested) const {
  if (!trident::IsUtf8(name)) {
    return absl::InvalidArgumentError("the function's name " + trident::Quote(name) + " is not valid UTF-8");
  }
  std::vector<std::string> names = routes_.Names();
  const bool none = names.empty();
  std::erase_if(names, [&](const std::string& known) { return !access_.CheckCall(caller, known).ok(); });
  const std::string message =
      "no function " + trident::Quote(name) + (none ? "; nothing is deployed" : trident::Suggest(name, names));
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
  const Routes::Route route = routes_.Resolve(nullptr, function);
  return route.target == nullptr ? nullptr : route.target->function;
}

std::shared_ptr<Gateway::Version> Gateway::MakeVersion(const std::string& deployment, const Functions& functions) {
  auto version = std::make_shared<Version>(*this);
  version->deployment = deployment;
  for (const auto& [name, function] : functions) {
    const Routes::Route serving = routes_.Resolve(nullptr, name);
    auto usage = serving.target != nullptr ? serving.target->usage : std::make_shared<Routes::Usage>();
    const size_t cap = access_.RulesFor(name).max_concurrent_calls;
    if (serving.target == nullptr && cap != 0) usage->turns = std::make_shared<Turns>(engine_, cap);
    version->targets[name] = {usage->turns == nullptr ? function : usage->turns->Apply(function), usage};
  }
  return version;
}

absl::Status Gateway::Install(const std::string& deployment, const Functions& functions,
                              const std::function<absl::Status(trident::Dispatcher&)>& prepare) {
  const std::shared_ptr<Version> version = MakeVersion(deployment, functions);
  return routes_.Install(version, [&] { return prepare ? prepare(version->scope(false)) : absl::OkStatus(); });
}

void Gateway::SetFallback(const std::string& name, std::shared_ptr<Function> function) {
  routes_.SetFallback(name, function == nullptr ? nullptr : MakeVersion("", {{name, std::move(function)}}));
}

}  // namespace drpc
