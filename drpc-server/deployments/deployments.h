// A server's deployments, by name.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "drpc-server/deployments/deployment.h"
#include "drpc/bundle.h"

namespace drpc {

// Safe to share between threads. Changes to one deployment take turns, and one that fails changes nothing.
class Deployments {
 public:
  // The engine's service on whose threads pushes are read, so that they do not queue behind calls.
  static constexpr std::string_view kPushThreads = "pushes";

  using Change = std::function<absl::Status(Deployment&)>;

  Deployments(Gateway& gateway, Workers& workers, DataDir& dir)
      : dir_(dir),
        storage_(dir, gateway.engine()),
        stores_(dir, gateway.limits().state_cache_bytes, gateway.engine().options().collide_hashes),
        host_{gateway, workers, storage_, stores_, starting_} {}

  // Starts the stored deployments and deploys the topology files. A stored one that fails is left for its status to
  // explain; a file that fails is an error.
  absl::Status Open(std::span<const std::string> paths);
  // For a shutdown: the first before the gateway drains, as streams make calls; the second after. They stay stored.
  void StopStreams();
  void Close();

  // `receive` writes the archive that goes with the request, if there is one, to the path that it is given.
  using Receive = std::function<absl::Status(const std::filesystem::path& archive)>;
  absl::StatusOr<v1::DeployResponse> Deploy(const v1::DeployRequest& request, const Receive& receive,
                                            const Abandoned& abandoned);
  absl::Status Deploy(const std::string& name, const trident::Topology& topology);
  absl::Status Deploy(const Bundle& bundle);

  // Whether the server has begun to stop, so that slow changes should be abandoned.
  bool stopping() const { return stopping_; }

  // Changes one that exists, and describes it.
  absl::StatusOr<v1::Deployment> Apply(const std::string& name, const Change& change);
  absl::Status Undeploy(const std::string& name);

  // May take a while to read the text, but does not wait for the commit.
  void Push(const std::shared_ptr<const v1::PushRequest>& request, Streams::Pushed done);
  // Runs `act` in the name's turn, while none of its streams runs. There need be no such deployment.
  absl::Status WhileStopped(const std::string& name, const std::function<absl::Status()>& act);
  absl::Status Backup(const std::filesystem::path& folder);
  Stores& stores() { return stores_; }

  absl::StatusOr<std::shared_ptr<const Deployment>> Find(const std::string& name) const;
  std::vector<v1::Deployment> List() const;
  std::vector<std::shared_ptr<Deployment>> All() const;

 private:
  // Waits for the name's turn, and makes the deployment if there is none.
  absl::StatusOr<v1::Deployment> TakeTurn(const std::string& name, const Change& change);
  absl::Status NotFound(const std::string& name) const;

  DataDir& dir_;
  Storage storage_;
  Stores stores_;
  bool starting_ = true;
  Deployment::Host host_;

  mutable std::mutex mutex_;
  std::condition_variable turn_ended_;
  std::set<std::string> changing_;
  std::atomic<bool> stopping_ = false;
  // Only those that exist.
  std::map<std::string, std::shared_ptr<Deployment>> deployments_;
};

}  // namespace drpc
