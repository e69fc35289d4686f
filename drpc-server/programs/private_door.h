// Where the processes that a server runs attach.
#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "drpc-server/programs/supervisor.h"
#include "drpc-server/workers/session.h"

namespace drpc {

// Serves drpc.v1.Worker, and nothing else, on an abstract Unix socket, which leaves no file behind. Only the tokens of
// its supervisors' processes open it. Safe to share between threads.
class PrivateDoor final : public v1::Worker::Service {
 public:
  static absl::StatusOr<std::unique_ptr<PrivateDoor>> Open();
  ~PrivateDoor() override;

  // A gRPC target.
  const std::string& address() const { return address_; }
  void Add(const std::shared_ptr<Supervisor>& supervisor);

  grpc::Status Attach(grpc::ServerContext* context, WorkerStream* stream) override;

 private:
  std::shared_ptr<Supervisor> IssuerOf(const std::string& token);

  std::string address_;
  std::mutex mutex_;
  std::vector<std::weak_ptr<Supervisor>> supervisors_;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace drpc
