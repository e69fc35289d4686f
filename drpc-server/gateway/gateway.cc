#include "drpc-server/gateway/gateway.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "drpc-server/gateway/failure.h"
#include "drpc-server/gateway/running_call.h"
#include "trident/text.h"
#include "trident/trace.h"

namespace drpc {

// The gateway as the `call` steps of one version see it.
class Gateway::Scope : public trident::Dispatcher {
 public:
  Scope(Gateway& gateway, Version& version, Writes writes) : gateway_(gateway), version_(version), writes_(writes) {}

  trident::Cancel Dispatch(std::string_view function, trident::Call call, trident::Done done) override {
    return gateway_.Start(&version_, writes_, function, std::move(call), std::move(done));
  }

 private:
  Gateway& gateway_;
  Version& version_;
  Writes writes_;
};

class Gateway::Version final : public Routes::Group {
 public:
  explicit Version(Gateway& gateway)
      : scopes_{{{gateway, *this, Writes::kAny}, {gateway, *this, Writes::kShared}, {gateway, *this, Writes::kNone}}} {}

  Scope& scope(Writes writes) { return scopes_[static_cast<size_t>(writes)]; }

 private:
  std::array<Scope, 3> scopes_;
};

Gateway::Gateway(trident::Engine& engine, const Limits& limits, Access access, MonitorOptions monitor)
    : engine_(engine),
      limits_(limits),
      access_(std::move(access)),
      admission_(limits),
      monitor_(std::move(monitor)),
      unknown_names_(NewMeter("")) {}

trident::Cancel Gateway::Dispatch(std::string_view function, trident::Call call, trident::Done done) {
  return Start(nullptr, Writes::kAny, function, std::move(call), std::move(done));
}

trident::Cancel Gateway::Dispatch(std::string_view function, trident::Call call, trident::Done done, wire::Terms terms,
                                  trident::Deadline arrived) {
  return Start(nullptr, terms.one_of_several ? Writes::kShared : Writes::kAny, function, std::move(call),
               std::move(done), arrived, terms.repeat);
}

trident::Cancel Gateway::DispatchReadOnly(std::string_view function, trident::Call call, trident::Done done) {
  return Start(nullptr, Writes::kNone, function, std::move(call), std::move(done));
}

trident::Cancel Gateway::Start(Version* from, Writes writes, std::string_view name, trident::Call&& call,
                               trident::Done&& done, trident::Deadline arrived, bool repeat) {
  const auto refuse = [&](absl::Status why) {
    done(Refuse(name, call, std::move(why)));
    return nullptr;
  };
  const bool nested = from != nullptr;
  if (access_.restricts_calls()) {
    if (absl::Status allowed = access_.CheckCall(call.caller, name); !allowed.ok()) return refuse(std::move(allowed));
  }
  Routes::Route route = routes_.Resolve(from, name);
  if (route.target == nullptr && !nested && draining()) return refuse(ShuttingDown());
  if (route.target == nullptr) return refuse(NoSuchFunction(name, call.caller, nested));
  Function& function = *route.target->function;
  if (writes != Writes::kAny || repeat) {
    if (absl::Status met = CheckTerms(function, name, writes, repeat); !met.ok()) return refuse(std::move(met));
  }
  if (absl::Status vetted = Vet(call); !vetted.ok()) return refuse(std::move(vetted));
  const size_t bytes = call.args.size();
  Admission::Share& share = route.target->usage->share;
  if (absl::Status entered = admission_.Enter(share, bytes, nested); !entered.ok()) return refuse(std::move(entered));

  if (call.deadline == trident::kNoDeadline) call.deadline = arrived + limits_.default_timeout;
  call.dispatcher = &static_cast<Version&>(*route.group).scope(writes);
  if (call.trace.request_id == 0) call.trace.request_id = trident::NewRequestId();
  const CallMeter::Call facts{route.group->shown_deployment(), call.trace, bytes, nested, arrived};
  auto running = std::make_shared<RunningCall>(engine_, admission_, *route.target->usage, facts, std::move(route.group),
                                               std::move(done));
  return RunningCall::Start(std::move(running), function, std::move(call));
}

absl::Status Gateway::Refuse(std::string_view function, const trident::Call& call, absl::Status why) const {
  const Routes::Route route = routes_.Resolve(nullptr, function);
  const bool known = route.target != nullptr;
  CallMeter::Call facts{known ? route.group->shown_deployment() : "", call.trace, call.args.size(),
                        call.lineage != nullptr};
  if (facts.trace.request_id == 0) facts.trace.request_id = trident::NewRequestId();
  if (const auto& meter = known ? route.target->usage->meter : unknown_names_)
    meter->Record(facts, why, trident::Clock::now());
  trident::SetRequestId(why, trident::FormatRequestId(facts.trace.request_id));
  return why;
}

std::shared_ptr<CallMeter> Gateway::NewMeter(const std::string& name) const {
  return engine_.options().metrics ? std::make_shared<CallMeter>(name, monitor_) : nullptr;
}

std::vector<Gateway::Metered> Gateway::meters() const {
  if (unknown_names_ == nullptr) return {};
  std::vector<Metered> meters = {{.meter = unknown_names_}};
  for (const std::string& name : routes_.Names()) {
    const Routes::Route route = routes_.Resolve(nullptr, name);
    if (route.target == nullptr || name == meters.back().name) continue;
    const Routes::Usage& usage = *route.target->usage;
    meters.push_back({name, std::string(route.group->shown_deployment()), usage.share.calls, usage.meter});
  }
  return meters;
}

absl::Status Gateway::CheckTerms(const Function& function, std::string_view name, Writes writes, bool repeat) {
  const auto subject = [&] { return "function " + trident::Quote(name); };
  if (repeat && !function.repeatable())
    return Fail(Failure::kDeclined, subject() + " is not known to be safe to repeat");
  if (writes == Writes::kNone && function.writes_state())
    return Fail(Failure::kWritesState, subject() + " writes state");
  if (writes != Writes::kShared || !function.writes_local_state()) return absl::OkStatus();
  return absl::FailedPreconditionError(subject() +
                                       " writes state that only this server has, and the client has several servers; "
                                       "name one server, or keep the state in a shared store (redis or postgres)");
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

absl::Status Gateway::Vet(const trident::Call& call) const {
  if (call.deadline != trident::kNoDeadline && call.deadline <= trident::Clock::now()) return DeadlinePassed();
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
    if (serving.target == nullptr) usage->meter = NewMeter(name);
    const size_t cap = access_.RulesFor(name).max_concurrent_calls;
    if (serving.target == nullptr && cap != 0) usage->turns = std::make_shared<Turns>(engine_, cap);
    version->targets[name] = {usage->turns == nullptr ? function : usage->turns->Apply(function), usage};
  }
  return version;
}

absl::Status Gateway::Install(const std::string& deployment, const Functions& functions,
                              const std::function<absl::Status(trident::Dispatcher&)>& prepare) {
  const std::shared_ptr<Version> version = MakeVersion(deployment, functions);
  return routes_.Install(version, [&] { return prepare ? prepare(version->scope(Writes::kAny)) : absl::OkStatus(); });
}

void Gateway::SetFallback(const std::string& name, std::shared_ptr<Function> function) {
  routes_.SetFallback(name, function == nullptr ? nullptr : MakeVersion("", {{name, std::move(function)}}));
}

}  // namespace drpc
