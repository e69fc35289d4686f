#include "drpc-server/deployments/deployment.h"

#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "drpc-server/gateway/failure.h"
#include "drpc-server/programs/workers.h"
#include "trident/text.h"
#include "trident/text/passwords.h"

namespace drpc {
namespace {

constexpr int kKeptVersions = 10;

class Refusal final : public Function {
 public:
  explicit Refusal(const std::string& why) : status_(Fail(Failure::kDeclined, why)) {}

  trident::Cancel Start(trident::Call /*call*/, trident::Done done) override {
    done(status_);
    return nullptr;
  }

 private:
  absl::Status status_;
};

absl::StatusOr<std::shared_ptr<Instance>> StartRequest(const v1::DeployRequest& request,
                                                       const InstanceContext& context) {
  for (const auto& variable : request.topology().environment()) context.log->Hide(variable.second);
  return (request.has_program() ? StartProgram : StartTopologyFile)(request, context);
}

Streams* StreamsOf(const std::shared_ptr<Instance>& instance) {
  return instance != nullptr ? instance->streams() : nullptr;
}

uint64_t NumberOf(const storage::Version& version) { return version.shown().number(); }

const storage::Version& CurrentOf(const storage::Deployment& record) {
  return *std::ranges::find(record.versions(), record.current(), NumberOf);
}

// Keeps the version that is being replaced, however old, so that a rollback can return to it.
void Prune(storage::Deployment& record, uint64_t replaced) {
  auto& versions = *record.mutable_versions();
  if (versions.size() > kKeptVersions) versions.erase(versions.begin() + (NumberOf(versions[0]) == replaced ? 1 : 0));
}

}  // namespace

Deployment::Deployment(const Host& host, std::string name, storage::Deployment record)
    : host_(host), name_(std::move(name)), log_(host.storage.OpenLog(name_)) {
  if (record.versions().empty()) return;
  const auto& functions = CurrentOf(record).functions();
  state_ = {.functions = {functions.begin(), functions.end()}, .active = record.active(), .failure = "it is starting"};
  state_.record = std::move(record);
  Switch(state_, nullptr).IgnoreError();
}

InstanceContext Deployment::ContextFor(uint64_t version, std::shared_ptr<VersionFolder> folder, bool resumed) const {
  return {host_.gateway,
          host_.gateway.engine(),
          host_.workers,
          name_,
          version,
          std::move(folder),
          log_,
          host_.stores.Of(name_),
          host_.storage.DeadLetterFolder(name_),
          resumed};
}

absl::StatusOr<std::shared_ptr<Instance>> Deployment::Start(const storage::Version& version, bool resumed) const {
  const std::shared_ptr<VersionFolder> folder = host_.storage.FolderOf(version);
  return StartRequest(Storage::RequestOf(*folder), ContextFor(NumberOf(version), folder, resumed));
}

absl::Status Deployment::Deploy(const v1::DeployRequest& request, const std::shared_ptr<VersionFolder>& folder,
                                const Abandoned& abandoned) {
  State next{.record = state_.record};
  const uint64_t number = next.record.versions().empty() ? 1 : NumberOf(*next.record.versions().rbegin()) + 1;
  const std::string change = absl::StrCat("deploy of version ", number);
  // Before a program runs, as it may add files of its own.
  host_.storage.Seal(*folder, request);
  absl::StatusOr<std::shared_ptr<Instance>> instance = StartRequest(request, ContextFor(number, folder));
  if (!instance.ok()) return Logged(instance.status(), change);
  next.instance = *std::move(instance);

  storage::Version& version = *next.record.add_versions();
  version.set_folder(folder->path().filename());
  version.set_replaced(next.record.current());
  version.set_program(request.has_program());
  version.mutable_shown()->set_number(number);
  version.mutable_shown()->set_deployed_at(absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::Now(), absl::UTCTimeZone()));
  for (const auto& [name, value] : request.arguments())
    (*version.mutable_shown()->mutable_arguments())[name] = trident::WithoutPasswords(value);
  Prune(next.record, next.record.current());
  next.record.set_current(number);
  return Logged(Promote(std::move(next), abandoned, folder), change);
}

absl::Status Deployment::Deploy(const trident::Topology& topology) {
  absl::StatusOr<std::shared_ptr<Instance>> instance = StartTopology(topology, ContextFor(0, nullptr));
  if (!instance.ok()) return instance.status();
  return Logged(
      Promote({.record = state_.record, .instance = *std::move(instance), .embedded = true}, [] { return false; }),
      "deploy from the server's own program");
}

absl::Status Deployment::Rollback(uint64_t number, const Abandoned& abandoned) {
  const storage::Version* chosen = nullptr;
  std::vector<uint64_t> kept;
  for (const storage::Version& version : state_.record.versions()) {
    kept.push_back(NumberOf(version));
    if (kept.back() == (number == 0 ? CurrentOf(state_.record).replaced() : number)) chosen = &version;
  }
  if (chosen == nullptr) {
    return absl::FailedPreconditionError(
        absl::StrCat("deployment ", trident::Quote(name_), " has no ",
                     number == 0 ? "earlier version" : absl::StrCat("version ", number), "; it keeps [",
                     absl::StrJoin(kept, ", "), "]"));
  }
  const std::string change = absl::StrCat("rollback to version ", NumberOf(*chosen));
  absl::StatusOr<std::shared_ptr<Instance>> instance = Start(*chosen, false);
  if (!instance.ok()) return Logged(instance.status(), change);
  State next{.record = state_.record, .instance = *std::move(instance)};
  next.record.set_current(NumberOf(*chosen));
  return Logged(Promote(std::move(next), abandoned), change);
}

absl::Status Deployment::Activate(const Abandoned& abandoned) {
  if (absl::Status resumed = Resume(abandoned); !resumed.ok()) return resumed;
  State next = state_;
  next.active = true;
  return Logged(Switch(std::move(next), abandoned), "activate");
}

absl::Status Deployment::Deactivate() {
  State next = state_;
  next.active = false;
  return Logged(Switch(std::move(next), nullptr), "deactivate");
}

void Deployment::Undeploy() {
  host_.storage.Replace(name_, state_.record, {});
  StopStreams();
  jobs_.SuspendAll();
  host_.gateway.Remove(name_);
  log_->Discard();
  State old;
  const std::lock_guard lock(mutex_);
  std::swap(old, state_);
}

absl::Status Deployment::Resume(const Abandoned& abandoned) {
  if (state_.instance != nullptr) return absl::OkStatus();
  const absl::Status resumed = Guarded([&] {
    absl::StatusOr<std::shared_ptr<Instance>> instance = Start(CurrentOf(state_.record), true);
    if (!instance.ok()) return instance.status();
    State next = state_;
    next.instance = *std::move(instance);
    next.failure.clear();
    return Switch(std::move(next), abandoned);
  });
  if (!resumed.ok()) {
    State failed = state_;
    failed.failure = std::string(Presentable({resumed.code(), log_->Shown(std::string(resumed.message()))}).message());
    Switch(std::move(failed), nullptr).IgnoreError();
  }
  return Logged(resumed, absl::StrCat("start of version ", state_.record.current()));
}

void Deployment::AwaitReady(const Abandoned& abandoned) const {
  if (const std::shared_ptr<Instance> serving = instance()) serving->AwaitNames(abandoned).IgnoreError();
}

absl::Status Deployment::Promote(State next, const Abandoned& abandoned, const std::shared_ptr<VersionFolder>& added) {
  absl::StatusOr<std::vector<std::string>> names = next.instance->AwaitNames(abandoned);
  if (!names.ok()) return names.status();
  next.functions = *std::move(names);
  if (!next.embedded) {
    *std::ranges::find(*next.record.mutable_versions(), next.record.current(), NumberOf)->mutable_functions() = {
        next.functions.begin(), next.functions.end()};
  }
  host_.workers.ReleaseIdleNames();
  return Switch(std::move(next), abandoned, added);
}

absl::Status Deployment::Switch(State next, const Abandoned& abandoned, const std::shared_ptr<VersionFolder>& added) {
  const std::string subject = "deployment " + trident::Quote(name_);
  const auto refusal =
      std::make_shared<Refusal>(subject + (next.active ? " is not running: " + next.failure : " is deactivated"));
  Functions served;
  Functions refused;
  for (const std::string& name : next.functions) {
    served[name] = next.instance != nullptr ? next.instance->Serve(name) : refusal;
    refused[name] = refusal;
  }
  if (!next.embedded) next.record.set_active(next.active);
  const auto prepare = [&](trident::Dispatcher& dispatcher) {
    if (next.instance != state_.instance) {
      if (absl::Status prepared = next.instance->Prepare(dispatcher, abandoned); !prepared.ok()) return prepared;
    }
    if (google::protobuf::util::MessageDifferencer::Equals(next.record, state_.record)) return absl::OkStatus();
    return Guarded([&] {
      host_.storage.Replace(name_, state_.record, next.record, added);
      return absl::OkStatus();
    });
  };
  // Before its functions go, which its streams may be calling.
  if (!next.active && next.instance == state_.instance) StopStreams();
  // A version is prepared as if active, as its look-up tables may call its own functions.
  const bool serves = next.active || next.instance != state_.instance;
  if (absl::Status installed = host_.gateway.Install(name_, serves ? served : refused, prepare); !installed.ok()) {
    return installed;
  }
  if (serves && !next.active) host_.gateway.Install(name_, refused).IgnoreError();
  {
    const std::lock_guard lock(mutex_);
    std::swap(next, state_);
  }
  // Pushes now wait at the new version, whose streams go on from where the old one's stop.
  if (Streams* old = StreamsOf(next.instance); old != nullptr && next.instance != state_.instance) old->Stop();
  if (next.instance != state_.instance) jobs_.Define(state_.instance->jobs(), ContextFor(0, nullptr));
  if (!state_.active) StopStreams();
  StartStreams(abandoned);
  return absl::OkStatus();
}

void Deployment::StartStreams(const Abandoned& abandoned) {
  if (!state_.active || host_.starting) return;
  if (Streams* streams = StreamsOf(state_.instance)) streams->Start(abandoned);
  jobs_.Start();
}

void Deployment::StopStreams() {
  jobs_.Stop();
  if (Streams* streams = StreamsOf(state_.instance)) streams->Stop();
}

std::shared_ptr<Instance> Deployment::instance() const {
  const std::lock_guard lock(mutex_);
  return state_.instance;
}

absl::Status Deployment::Logged(absl::Status status, const std::string& change) const {
  log_->Add("server", change + (status.ok() ? "" : " failed: " + std::string(status.message())));
  return status;
}

bool Deployment::exists() const {
  const std::lock_guard lock(mutex_);
  return state_.embedded || !state_.record.versions().empty();
}

bool Deployment::IsCurrent(const v1::DeployRequest& request) const {
  const std::lock_guard lock(mutex_);
  return !state_.embedded && !state_.record.versions().empty() &&
         google::protobuf::util::MessageDifferencer::Equals(
             request, Storage::RequestOf(*host_.storage.FolderOf(CurrentOf(state_.record))));
}

v1::Deployment Deployment::Describe() const {
  v1::Deployment status;
  status.set_name(name_);
  const std::lock_guard lock(mutex_);
  if (state_.embedded) {
    status.set_kind("embedded");
  } else if (!state_.record.versions().empty()) {
    status.set_kind(CurrentOf(state_.record).program() ? "program" : "topology");
    status.set_version(state_.record.current());
  }
  status.set_state(!state_.active ? "inactive" : state_.instance == nullptr ? "failed" : "active");
  status.set_cause(state_.failure);
  *status.mutable_functions() = {state_.functions.begin(), state_.functions.end()};
  for (const storage::Version& version : state_.record.versions()) *status.add_versions() = version.shown();
  if (state_.instance != nullptr) state_.instance->Describe(status);
  if (const Streams* streams = StreamsOf(state_.instance)) {
    for (v1::StreamStatus& stream : streams->Describe()) {
      stream.set_cause(log_->Shown(stream.cause()));
      *status.add_streams() = std::move(stream);
    }
  }
  return status;
}

}  // namespace drpc
