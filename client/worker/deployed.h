// The part that a program's process has in its deployment's states and streams.
#pragma once

#include <grpcpp/client_context.h>

#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "client/streams/streams.h"
#include "client/worker/exchange.h"
#include "client/worker/targets.h"

namespace drpc {

// It connects only for a topology that has states or streams.
class Deployed {
 public:
  // `on_lost` comes, on any thread, when the connection has ended.
  Deployed(Target server, trident::Engine& engine, std::function<void()> on_lost);
  // The topology's calls should have ended, as they can no longer commit.
  ~Deployed();

  // Opens the topology, and offers its streams to the server.
  absl::Status Open(trident::CompiledTopology& topology);
  // For good.
  void StopStreams();

 private:
  std::shared_ptr<wire::Exchange> Connect();
  void Obey(v1::StateNote& order);
  // Starts or stops the streams, after the change before it.
  void Change(uint64_t id, bool start);

  const Target server_;
  trident::Engine& engine_;
  const std::function<void()> on_lost_;
  const std::shared_ptr<wire::Exchange> exchange_;
  grpc::ClientContext context_;
  std::thread reader_;

  std::mutex mutex_;  // Guards all that follows.
  std::shared_ptr<Streams> streams_;
  std::jthread change_;
  bool stopped_ = false;
};

}  // namespace drpc
