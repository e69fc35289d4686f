// Where the processes that a server runs attach.
#pragma once

#include <grpcpp/completion_queue.h>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "drpc-server/programs/supervisor.h"
#include "drpc-server/workers/session.h"
#include "drpc/v1/worker_state.grpc.pb.h"

namespace drpc {

// Serves drpc.v1.Worker and drpc.v1.WorkerState, and nothing else, on an abstract Unix socket, which leaves no file
// behind. Only the tokens of its supervisors' processes open it. Safe to share between threads.
class PrivateDoor final : public v1::Worker::Service, public Supervisor::Door {
 public:
  static absl::StatusOr<std::unique_ptr<PrivateDoor>> Open();
  ~PrivateDoor() override;

  const std::string& address() const override { return address_; }
  std::shared_ptr<void> Listen() override;

  void Add(const std::shared_ptr<Supervisor>& supervisor);

  grpc::Status Attach(grpc::ServerContext* context, WorkerStream* stream) override;

 private:
  using StateStream = grpc::ServerReaderWriter<v1::StateNotes, v1::StateNotes>;

  struct StateService final : v1::WorkerState::Service {
    explicit StateService(PrivateDoor& door) : door(door) {}
    grpc::Status Share(grpc::ServerContext* context, StateStream* stream) override {
      return door.Share(*context, *stream);
    }

    PrivateDoor& door;
  };

  grpc::Status Share(grpc::ServerContext& context, StateStream& stream);
  std::shared_ptr<Supervisor> IssuerOf(const std::string& token);
  void Poll(const std::stop_token& stop);

  std::string address_;
  StateService state_service_{*this};
  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::unique_ptr<grpc::Server> server_;

  std::mutex mutex_;
  std::vector<std::weak_ptr<Supervisor>> supervisors_;
  size_t listeners_ = 0;
  std::condition_variable_any wanted_;
  std::jthread poller_;
};

}  // namespace drpc
