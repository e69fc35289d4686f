// One thread of the gRPC door, with its completion queue.
#pragma once

#include <grpcpp/completion_queue.h>

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>
#include <thread>
#include <unordered_set>

#include "client/wire/messages.h"
#include "drpc-server/gateway/gateway.h"
#include "drpc/v1/drpc.grpc.pb.h"

namespace drpc {

using RawService = v1::Drpc::WithRawMethod_Execute<v1::Drpc::WithRawMethod_ExecuteStream<v1::Drpc::Service>>;

// Every event of an RPC is handled on its lane's thread, and so is a call that ends inline.
class Lane {
 public:
  // An RPC that does not end by itself.
  class Stream {
   public:
    // Ends it once its calls are answered.
    virtual void Close() = 0;

   protected:
    ~Stream() = default;
  };

  Lane(Gateway& gateway, RawService& service, std::unique_ptr<grpc::ServerCompletionQueue> queue)
      : gateway_(gateway), service_(service), queue_(std::move(queue)) {}
  // The server must have shut down, or failed to start.
  ~Lane();

  // Once the server has started.
  void Start();
  // Closes the streams, and waits until every RPC has ended or `deadline` has come.
  void Close(trident::Deadline deadline);

  // An RPC is counted from its arrival to its end. `stream` is null for a unary one.
  void Enter(Stream* stream);
  void Leave(Stream* stream);

  // The name under which an RPC's calls are checked.
  absl::StatusOr<std::string> Identify(const grpc::ServerContext& context) const;
  // Hands a call to the gateway.
  trident::Cancel Dispatch(const absl::StatusOr<std::string>& caller, wire::Request&& request,
                           trident::Deadline arrived, trident::Done done);
  // Puts its result in the form in which it travels. Safe from any thread.
  wire::Response Respond(absl::StatusOr<trident::Reply>&& result) const;

  bool draining() const { return gateway_.draining(); }
  const Limits& limits() const { return gateway_.limits(); }
  RawService& service() const { return service_; }
  grpc::ServerCompletionQueue* queue() const { return queue_.get(); }

 private:
  void Serve();

  Gateway& gateway_;
  RawService& service_;
  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::thread thread_;

  std::mutex mutex_;
  std::condition_variable emptied_;
  size_t rpcs_ = 0;
  std::unordered_set<Stream*> streams_;
  bool closing_ = false;
};

// Each waits for one RPC, and on its arrival for the next.
void AwaitUnaryCall(Lane& lane);
void AwaitCallStream(Lane& lane);

}  // namespace drpc
