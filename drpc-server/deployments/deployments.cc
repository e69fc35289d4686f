#include "drpc-server/deployments/deployments.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/admin/archive.h"
#include "drpc-server/gateway/failure.h"
#include "trident/text.h"
#include "trident/text/log.h"

namespace drpc {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLongestName = 128;
// How long a server's start waits for its stored programs.
constexpr std::chrono::seconds kStartTime(30);

bool Never() { return false; }

absl::Status CheckName(const std::string& name) {
  const auto allowed = [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '-'; };
  if (!name.empty() && name.size() <= kLongestName && absl::ascii_isalnum(name[0]) &&
      std::ranges::all_of(name, allowed)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError("the deployment's name " + trident::Quote(name) +
                                    " must be a letter or digit followed by letters, digits, _ and -, at most " +
                                    std::to_string(kLongestName) + " in all");
}

absl::Status InFile(const v1::DeployRequest& request, const absl::Status& status) {
  const std::string& path = request.topology().path();
  const std::string message(status.message());
  if (status.ok() || path.empty() || message.starts_with(path + ":")) return status;
  return {status.code(), path + ": " + message};
}

// Two files of one name are an error, as the second would silently replace the first.
absl::StatusOr<std::vector<Bundle>> ReadFiles(std::span<const std::string> paths) {
  std::vector<Bundle> bundles;
  std::map<std::string, std::string> path_by_name;
  for (const std::string& path : paths) {
    absl::StatusOr<Bundle> bundle = Bundle::OfTopologyFile(path);
    if (!bundle.ok()) return bundle.status();
    const std::string& name = bundle->request.name();
    if (const std::string& first = path_by_name.emplace(name, path).first->second; first != path) {
      return absl::InvalidArgumentError(absl::StrCat(path, ": its name ", trident::Quote(name), " is also that of ",
                                                     first, "; give each file its own `name`"));
    }
    bundles.push_back(*std::move(bundle));
  }
  return bundles;
}

}  // namespace

absl::Status Deployments::Open(std::span<const std::string> paths) {
  const absl::StatusOr<std::vector<Bundle>> bundles = ReadFiles(paths);
  if (!bundles.ok()) return bundles.status();
  absl::Status opened = Guarded([&] {
    for (auto& [name, record] : storage_.Open())
      deployments_[name] = std::make_shared<Deployment>(host_, name, std::move(record));
    return absl::OkStatus();
  });
  if (!opened.ok()) return opened;

  std::set<std::string> waiting;
  for (const auto& entry : deployments_) waiting.insert(entry.first);
  for (const Bundle& bundle : *bundles) waiting.erase(bundle.request.name());
  // In rounds, as one's look-up tables may call another's functions.
  const auto resume = [&] {
    const auto resumed = [&](const std::string& name) {
      return Apply(name, [](Deployment& deployment) { return deployment.Resume(Never); }).ok();
    };
    while (std::erase_if(waiting, resumed) > 0) continue;
  };
  resume();
  for (const Bundle& bundle : *bundles) {
    absl::Status deployed = Deploy(bundle);
    if (absl::IsAlreadyExists(deployed)) {
      return absl::AlreadyExistsError(std::string(deployed.message()) +
                                      "; give the file that `name`, or undeploy the other");
    }
    if (!deployed.ok()) return deployed;
  }
  resume();
  for (const std::string& name : waiting) {
    trident::Log("deployment " + trident::Quote(name) + " did not start: " + deployments_[name]->Describe().cause());
  }
  const auto late = [end = trident::Clock::now() + kStartTime] { return trident::Clock::now() > end; };
  for (const auto& deployment : All()) deployment->AwaitReady(late);
  starting_ = false;
  for (const auto& deployment : All()) deployment->StartStreams(late);
  return absl::OkStatus();
}

void Deployments::StopStreams() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  turn_ended_.wait(lock, [this] { return changing_.empty(); });
  lock.unlock();
  for (const auto& deployment : All()) deployment->StopStreams();
}

void Deployments::Close() {
  std::map<std::string, std::shared_ptr<Deployment>> closed;
  std::unique_lock lock(mutex_);
  closed.swap(deployments_);
  lock.unlock();
  for (const auto& entry : closed) host_.gateway.Remove(entry.first);
}

absl::StatusOr<v1::DeployResponse> Deployments::Deploy(const v1::DeployRequest& request, const Receive& receive,
                                                       const Abandoned& abandoned) {
  if (request.source_case() == v1::DeployRequest::SOURCE_NOT_SET) {
    return absl::InvalidArgumentError("the request has neither a topology nor a program");
  }
  const absl::StatusOr<std::string> name = NameOf(request);
  if (!name.ok()) return name.status();
  v1::DeployResponse response;
  const absl::StatusOr<v1::Deployment> deployed = TakeTurn(*name, [&](Deployment& deployment) {
    if (request.if_absent() && deployment.exists()) return absl::OkStatus();
    const std::shared_ptr<VersionFolder> folder = storage_.NewFolder();
    if (receive) {
      const fs::path upload = folder->path() / "upload";
      absl::Status unpacked = receive(upload);
      if (unpacked.ok()) unpacked = archive::Unpack(upload, folder->files(), host_.gateway.limits().max_upload_bytes);
      if (!unpacked.ok()) return unpacked;
      fs::remove(upload);
    }
    response.set_deployed(true);
    return deployment.Deploy(request, folder, abandoned);
  });
  if (!deployed.ok()) return InFile(request, deployed.status());
  *response.mutable_deployment() = *deployed;
  return response;
}

absl::Status Deployments::Deploy(const std::string& name, const trident::Topology& topology) {
  return TakeTurn(name, [&](Deployment& deployment) { return deployment.Deploy(topology); }).status();
}

absl::Status Deployments::Deploy(const Bundle& bundle) {
  if (bundle.archive != nullptr) {
    const auto link = [&](const fs::path& upload) {
      fs::create_symlink(fs::absolute(*bundle.archive), upload);
      return absl::OkStatus();
    };
    return Deploy(bundle.request, link, Never).status();
  }
  // A server that is started again with the same file gains no version.
  const auto repeat = [&](Deployment& deployment) {
    const bool stored = deployment.Describe().state() != "active" && deployment.IsCurrent(bundle.request);
    return stored ? deployment.Activate(Never) : deployment.Deploy(bundle.request, storage_.NewFolder(), Never);
  };
  return InFile(bundle.request, TakeTurn(bundle.request.name(), repeat).status());
}

absl::StatusOr<v1::Deployment> Deployments::Apply(const std::string& name, const Change& change) {
  if (const auto found = Find(name); !found.ok()) return found.status();
  return TakeTurn(name,
                  [&](Deployment& deployment) { return deployment.exists() ? change(deployment) : NotFound(name); });
}

absl::Status Deployments::Undeploy(const std::string& name) {
  const auto undeploy = [](Deployment& deployment) {
    deployment.Undeploy();
    return absl::OkStatus();
  };
  return Apply(name, undeploy).status();
}

void Deployments::Push(const std::shared_ptr<const v1::PushRequest>& request, Streams::Pushed done) {
  if (stopping_) return done(ShuttingDown());
  if (const size_t limit = host_.gateway.limits().max_args_bytes; request->text().size() > limit) {
    return done(OverLimit("the push", request->text().size(), limit, "max-args-bytes"));
  }
  const auto deployment = Find(request->deployment());
  if (!deployment.ok()) return done(deployment.status());
  const std::shared_ptr<Instance> instance = (*deployment)->instance();
  const std::string subject = "deployment " + trident::Quote(request->deployment());
  if (instance == nullptr) return done(absl::UnavailableError(subject + " is not running"));
  if (instance->streams() == nullptr) return done(absl::NotFoundError(subject + " has no streams"));
  instance->streams()->Push(*request, [this, request, done = std::move(done), deployment = std::weak_ptr(*deployment),
                                       used = instance.get()](absl::StatusOr<size_t> rows) {
    if (!absl::IsUnavailable(rows.status()) || stopping_) return done(std::move(rows));
    // On another thread, as this one may be a stream's, which must not be the last to hold its own version.
    host_.gateway.engine().Offload(kPushThreads, [=, this] {
      const std::shared_ptr<const Deployment> now = deployment.lock();
      const bool replaced = now != nullptr && now->exists() && now->instance().get() != used;
      replaced ? Push(request, done) : done(rows);
    });
  });
}

absl::Status Deployments::WhileStopped(const std::string& name, const std::function<absl::Status()>& act) {
  const auto change = [&](Deployment& deployment) {
    deployment.StopStreams();
    absl::Status outcome = Guarded(act);
    deployment.StartStreams([this] { return stopping(); });
    return outcome;
  };
  return TakeTurn(name, change).status();
}

absl::StatusOr<v1::Deployment> Deployments::TakeTurn(const std::string& name, const Change& change) {
  if (absl::Status named = CheckName(name); !named.ok()) return named;
  std::unique_lock lock(mutex_);
  turn_ended_.wait(lock, [&] { return !changing_.contains(name); });
  if (stopping_) return ShuttingDown();
  changing_.insert(name);
  const auto found = deployments_.find(name);
  std::shared_ptr<Deployment> deployment = found == deployments_.end() ? nullptr : found->second;
  lock.unlock();

  const absl::Status changed = Guarded([&] {
    if (deployment == nullptr) deployment = std::make_shared<Deployment>(host_, name, storage::Deployment());
    return change(*deployment);
  });
  absl::StatusOr<v1::Deployment> result =
      changed.ok() ? absl::StatusOr<v1::Deployment>(deployment->Describe()) : changed;
  // Within the turn, so that the name's next deployment does not find this one's log.
  if (deployment != nullptr && !deployment->exists()) std::exchange(deployment, nullptr)->log()->Discard();

  lock.lock();
  if (deployment != nullptr) {
    deployments_[name] = deployment;
  } else {
    deployments_.erase(name);
  }
  changing_.erase(name);
  turn_ended_.notify_all();
  return result;
}

absl::StatusOr<std::shared_ptr<const Deployment>> Deployments::Find(const std::string& name) const {
  std::unique_lock lock(mutex_);
  if (const auto found = deployments_.find(name); found != deployments_.end()) return found->second;
  lock.unlock();
  return NotFound(name);
}

absl::Status Deployments::NotFound(const std::string& name) const {
  std::vector<std::string> names;
  const std::lock_guard lock(mutex_);
  names.reserve(deployments_.size());
  for (const auto& entry : deployments_) names.push_back(entry.first);
  return absl::NotFoundError("no deployment " + trident::Quote(name) + trident::Suggest(name, names));
}

std::vector<std::shared_ptr<Deployment>> Deployments::All() const {
  std::vector<std::shared_ptr<Deployment>> all;
  const std::lock_guard lock(mutex_);
  all.reserve(deployments_.size());
  for (const auto& entry : deployments_) all.push_back(entry.second);
  return all;
}

std::vector<v1::Deployment> Deployments::List() const {
  std::vector<v1::Deployment> list;
  for (const auto& deployment : All()) {
    if (deployment->exists()) list.push_back(deployment->Describe());
  }
  return list;
}

}  // namespace drpc
