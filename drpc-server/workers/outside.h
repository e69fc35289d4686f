// Workers that the server does not run, and the names that they hold.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "drpc-server/gateway/gateway.h"
#include "drpc-server/workers/session.h"

namespace drpc {

// Safe to share between threads.
class OutsideWorkers final : public v1::Worker::Service, public std::enable_shared_from_this<OutsideWorkers> {
 public:
  OutsideWorkers(Gateway& gateway, WorkerTiming timing);

  grpc::Status Attach(grpc::ServerContext* context, WorkerStream* stream) override;

  // Frees the names that have had no worker since `time`.
  void ReleaseNames(trident::Deadline time);
  void Close();

  const Pool& pool() const { return *pool_; }

 private:
  struct Name {
    std::shared_ptr<Function> function;
    size_t workers = 0;
    trident::Deadline left_at;
  };
  using Names = std::map<std::string, Name>;

  absl::Status Serve(grpc::ServerContext& context, WorkerStream& stream);
  absl::Status Admit(Member& member);
  void Depart(const Member& member);
  // Needs `mutex_`.
  absl::Status Install(Names names, Member* joining);

  Gateway& gateway_;
  std::shared_ptr<Pool> pool_;

  std::mutex mutex_;
  Names names_;
  bool closed_ = false;
};

}  // namespace drpc
