// Deploys to one server, and looks after its deployments. Link drpc::admin.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "drpc/bundle.h"
#include "drpc/credentials.h"
#include "drpc/v1/admin.pb.h"

namespace drpc {

// Safe to share between threads. Each method blocks, and makes a connection of its own, so a restart of the server goes
// unnoticed. protos/drpc/v1/admin.proto says what each does.
class Admin {
 public:
  using Progress = std::function<void(size_t sent_bytes, size_t total_bytes)>;

  // `server` is HOST:PORT, and the credentials hold the admin token.
  Admin(std::string_view server, const Credentials& credentials);

  absl::StatusOr<v1::DeployResponse> Deploy(const Bundle& bundle, const Progress& progress = nullptr) const;

  absl::StatusOr<v1::ListResponse> List() const;
  absl::StatusOr<v1::Deployment> Status(const std::string& name) const;
  // Reads until the end, or until `see` returns false.
  absl::Status Logs(const v1::LogsRequest& request, const std::function<bool(const v1::LogLines&)>& see) const;

  absl::StatusOr<v1::Deployment> Activate(const std::string& name) const;
  absl::StatusOr<v1::Deployment> Deactivate(const std::string& name) const;
  absl::StatusOr<v1::Deployment> Rollback(const std::string& name, uint64_t version = 0) const;
  absl::Status Undeploy(const std::string& name) const;

 private:
  class Rpc;
  struct Target;

  std::shared_ptr<const Target> target_;
};

}  // namespace drpc
