// One connection to one server.
#pragma once

#include <grpcpp/client_context.h>
#include <grpcpp/generic/generic_stub.h>

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "client/wire/endpoint.h"
#include "client/wire/messages.h"
#include "client/wire/transport.h"

namespace drpc {

// It carries one stream of batches, and large calls as RPCs of their own, so that they hold up no small one. It is
// never reopened: a new link has none of gRPC's back-off. Used only by the thread that polls its queue.
class Link {
 public:
  class Listener {
   public:
    virtual void OnResponse(Link& link, wire::Response&& response) = 0;
    // A call that travels alone was cut off, and may have run.
    virtual void OnLost(Link& link, uint64_t id, const absl::Status& status) = 0;
    // The stream has ended, or never opened. Calls that travel alone are still answered.
    virtual void OnEnded(Link& link, const absl::Status& status) = 0;

   protected:
    ~Listener() = default;
  };

  // What Tick has found: the server has just stopped answering, or has not answered for long.
  enum class Pulse : uint8_t { kUnchanged, kSilent, kDead };
  static constexpr std::chrono::milliseconds kTick{250};

  Link(wire::Endpoint endpoint, wire::Haste haste, grpc::CompletionQueue& queue, Listener& listener);
  ~Link();

  const std::string& address() const { return endpoint_.address; }
  // Whether the server ever said that it serves the stream.
  bool opened() const { return opened_; }
  bool open() const { return opened_ && !ending_; }
  size_t max_args_bytes() const { return max_args_bytes_; }
  bool writing() const { return writing_; }
  // Whether gRPC has returned all of its events, so that it may be destroyed.
  bool spent() const { return ended_ && !writing_ && alone_.empty(); }

  // Called every kTick, it pings a server that is quiet. Time in which nobody polled is thus not held against one.
  Pulse Tick();
  bool silent() const { return quiet_ticks_ >= kSilentTicks; }

  // The next batch, and its sending, for which the link must be open and not writing.
  wire::Writer& batch() { return batch_; }
  void SendBatch();

  // Does nothing if that call is already under way here.
  void SendAlone(uint64_t id, const grpc::ByteBuffer& request, trident::Deadline deadline);
  void CancelAlone(uint64_t id);

  void Abort();

 private:
  class LoneCall;

  static constexpr int kPingTicks = 2;
  static constexpr int kSilentTicks = 6;
  static constexpr int kDeadTicks = 40;

  void OnStarted(bool ok);
  void OnHeaders(bool ok);
  void OnRead(bool ok);
  void OnWritten(bool ok);
  void OnFinished(bool ok);
  void End();

  wire::Endpoint endpoint_;
  grpc::CompletionQueue& queue_;
  Listener& listener_;
  grpc::GenericStub stub_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;
  std::map<uint64_t, std::unique_ptr<LoneCall>> alone_;

  wire::Writer batch_;
  grpc::ByteBuffer replies_;
  grpc::Status status_;
  size_t max_args_bytes_ = 0;
  int quiet_ticks_ = 0;
  bool opened_ = false;
  bool writing_ = false;
  bool ending_ = false;
  bool ended_ = false;

  wire::EventOf<Link> started_{this, &Link::OnStarted};
  wire::EventOf<Link> headers_{this, &Link::OnHeaders};
  wire::EventOf<Link> read_{this, &Link::OnRead};
  wire::EventOf<Link> written_{this, &Link::OnWritten};
  wire::EventOf<Link> finished_{this, &Link::OnFinished};
};

}  // namespace drpc
