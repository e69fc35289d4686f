// Deploys to a server, and looks after its deployments. Link drpc::admin.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "drpc/bundle.h"
#include "drpc/credentials.h"
#include "drpc/v1/admin.pb.h"
#include "drpc/v1/monitor.pb.h"

namespace drpc {

// Safe to share between threads. Each method blocks. It connects again whenever it has to.
// protos/drpc/v1/admin.proto says what each does.
class Admin {
 public:
  using Progress = std::function<void(size_t sent_bytes, size_t total_bytes)>;

  // `servers` is as for Client, and the credentials hold the admin token. If it stands for several servers, every
  // method but Each and Push is refused.
  Admin(std::string_view servers, const Credentials& credentials);

  // One for each of the servers. A name that cannot be looked up has one too, whose methods say so.
  std::vector<Admin> Each() const;
  // HOST:PORT[,HOST:PORT...].
  std::string address() const;

  absl::StatusOr<v1::DeployResponse> Deploy(const Bundle& bundle, const Progress& progress = nullptr) const;

  absl::StatusOr<v1::ListResponse> List() const;
  absl::StatusOr<v1::Deployment> Status(const std::string& name) const;
  // Reads until the end, or until `see` returns false.
  absl::Status Logs(const v1::LogsRequest& request, const std::function<bool(const v1::LogLines&)>& see) const;

  absl::StatusOr<v1::Deployment> Activate(const std::string& name) const;
  absl::StatusOr<v1::Deployment> Deactivate(const std::string& name) const;
  absl::StatusOr<v1::Deployment> Rollback(const std::string& name, uint64_t version = 0) const;
  absl::Status Undeploy(const std::string& name) const;

  // With several servers it goes, once, to any that can take it, and the stream's store must be shared.
  absl::StatusOr<v1::PushResponse> Push(const v1::PushRequest& request) const;

  // An empty name lists those of all deployments.
  absl::StatusOr<v1::ListStatesResponse> ListStates(const std::string& deployment) const;
  absl::StatusOr<std::string> GetEntry(const v1::StateName& state, const std::vector<std::string>& key) const;
  absl::Status ExportState(const v1::StateName& state, const std::function<bool(std::string_view text)>& see) const;
  absl::StatusOr<v1::ImportResponse> ImportState(const v1::StateName& state, std::istream& lines,
                                                 bool replace = false) const;
  absl::Status DropState(const v1::StateName& state) const;
  absl::Status Backup(const std::string& folder) const;

  // These are in monitor.proto.
  absl::StatusOr<v1::Report> Plans(const std::string& deployment = "") const;
  absl::StatusOr<v1::HistoryResponse> History(const v1::HistoryRequest& request) const;
  absl::StatusOr<v1::RecentCallsResponse> RecentCalls(const v1::RecentCallsRequest& request) const;
  absl::StatusOr<v1::ProfileResponse> Profile(const v1::ProfileRequest& request) const;

  // As in console.proto. If `see` returns true, it waits until a browser has signed in.
  struct Invitation {
    std::string ticket;
    int http_port = 0;
    bool tls = false;
  };
  absl::Status Invite(const std::function<bool(const Invitation&)>& see) const;

 private:
  friend class JobsAdmin;
  class Rpc;
  struct Target;

  explicit Admin(std::shared_ptr<const Target> target) : target_(std::move(target)) {}

  std::shared_ptr<const Target> target_;
};

}  // namespace drpc
