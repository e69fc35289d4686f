// A worker's end of one stream.
#pragma once

#include <grpcpp/client_context.h>
#include <grpcpp/completion_queue.h>

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <utility>
#include <vector>

#include "client/wire/transport.h"
#include "drpc/v1/worker.grpc.pb.h"
#include "trident/plan.h"

namespace drpc {

class Reporter;

// What a worker serves. The plans are in the order of the hello's functions.
struct Offer {
  v1::WorkerHello hello;
  std::vector<std::shared_ptr<const trident::Plan>> plans;
  std::shared_ptr<Reporter> reporter;
};

// A small call is read, run and answered on the thread in Run. Safe to share between threads.
class Attachment : public std::enable_shared_from_this<Attachment> {
 public:
  // It keeps `offer` until the work of its last call has stopped.
  explicit Attachment(std::shared_ptr<const Offer> offer) : offer_(std::move(offer)) {}

  grpc::ClientContext& context() { return context_; }

  // Returns how the stream ended, having cancelled its calls.
  absl::Status Run(const std::shared_ptr<grpc::Channel>& channel, std::function<void()> on_welcome);

  void Drain();
  void Abort() { context_.TryCancel(); }

 private:
  using Lock = std::unique_lock<std::mutex>;

  // A call, and the way back to the server for its `call` steps.
  struct Running final : trident::Dispatcher {
    Running(Attachment& attachment, uint64_t id) : attachment(attachment), id(id) {}
    trident::Cancel Dispatch(std::string_view function, trident::Call call, trident::Done done) override {
      return attachment.StartNested(id, function, std::move(call), std::move(done));
    }

    Attachment& attachment;
    uint64_t id;
    trident::Cancel cancel;
    std::shared_ptr<trident::PlanReport> profile;
  };
  struct Nested {
    trident::Done done;
    bool typed_rows = false;
  };

  void OnRead(bool ok);
  void OnWritten(bool ok);
  void OnFinished(bool ok);

  void StartCall(v1::WorkerCall& request, trident::Deadline arrived);
  void CancelCall(uint64_t id);
  void Answer(uint64_t id, absl::StatusOr<trident::Reply>&& result);
  trident::Cancel StartNested(uint64_t parent_id, std::string_view function, trident::Call&& call,
                              trident::Done&& done);
  void CancelNested(uint64_t id, absl::Status why);
  void FinishNested(v1::WorkerReply& reply);
  void StopCalls();

  // These need `mutex_`. The first gives the message to which to add about `bytes`.
  v1::FromWorker& Outgoing(size_t bytes);
  void Flush();
  // A heartbeat, with what the plans and counters have gained.
  void Beat();

  const std::shared_ptr<const Offer> offer_;
  grpc::ClientContext context_;
  grpc::CompletionQueue queue_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<v1::FromWorker, v1::ToWorker>> stream_;

  // Run's own. The last is set before any call begins.
  std::function<void()> on_welcome_;
  v1::ToWorker incoming_;
  grpc::Status status_;
  bool finished_ = false;
  v1::WorkerWelcome welcome_;

  // Guards all that follows.
  std::mutex mutex_;
  std::unordered_map<uint64_t, Running> running_;
  std::unordered_map<uint64_t, Nested> nested_;
  uint64_t last_nested_id_ = 0;

  // Full messages wait in `backlog_`. `outgoing_bytes_` is 0 if `outgoing_` need not be sent.
  std::deque<v1::FromWorker> backlog_;
  v1::FromWorker outgoing_;
  size_t outgoing_bytes_ = 0;
  // The first write is the stream's start.
  bool writing_ = true;
  // While a message's calls are begun, their replies gather.
  bool holding_ = false;
  bool welcomed_ = false;
  bool drained_ = false;
  bool closed_ = false;

  wire::EventOf<Attachment> read_{this, &Attachment::OnRead};
  wire::EventOf<Attachment> written_{this, &Attachment::OnWritten};
  wire::EventOf<Attachment> over_{this, &Attachment::OnFinished};
};

}  // namespace drpc
