// Drpc.ExecuteStream.
#include <grpcpp/alarm.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/async_stream.h>

#include <algorithm>
#include <deque>
#include <optional>
#include <unordered_map>
#include <utility>

#include "client/wire/transport.h"
#include "drpc-server/gateway/failure.h"
#include "drpc-server/grpc/lane.h"

namespace drpc {
namespace {

// Replies share a message up to this size, which keeps a batch under the 4 MiB that stock clients accept.
constexpr size_t kBatchBytes = size_t{256} << 10;
// No more calls are begun while this much waits for the caller to read it.
constexpr size_t kBacklogBytes = size_t{4} << 20;
// A long batch gives way to the lane's other RPCs this often.
constexpr std::chrono::microseconds kTurn(500);
constexpr int kCallsPerClockReading = 8;

// Owns itself until its calls are answered and gRPC has returned all of its events.
class CallStream final : public Lane::Stream {
 public:
  explicit CallStream(Lane& lane) : lane_(lane) {
    context_.AsyncNotifyWhenDone(over_.tag());
    lane.service().RequestExecuteStream(&context_, &stream_, lane.queue(), lane.queue(), arrived_.tag());
  }

  void Close() override {
    const std::lock_guard lock(mutex_);
    closing_ = true;
    Advance();
  }

 private:
  enum class Input : uint8_t { kIdle, kReading, kDispatching, kBetweenTurns, kEnded };
  using Lock = std::unique_lock<std::mutex>;

  void OnArrived(bool ok) {
    if (!ok) {
      delete this;
      return;
    }
    AwaitCallStream(lane_);
    caller_ = lane_.Identify(context_);
    if (lane_.draining()) {
      status_ = wire::ToGrpc(ShuttingDown());
      input_ = Input::kEnded;
    } else {
      context_.AddInitialMetadata(wire::kMaxArgsBytes, std::to_string(lane_.limits().max_args_bytes));
    }
    stream_.SendInitialMetadata(written_.tag());
    lane_.Enter(this);
  }

  void OnRead(bool ok) {
    Lock lock(mutex_);
    input_ = ok && !finishing_ ? Input::kIdle : Input::kEnded;
    if (input_ == Input::kIdle) {
      batch_.emplace(message_, lane_.limits().max_args_bytes);
      batch_arrived_ = trident::Clock::now();
      TakeTurn(lock, batch_arrived_);
    }
    EndEvent(lock);
  }

  void OnTurn(bool /*ok*/) {
    Lock lock(mutex_);
    TakeTurn(lock, trident::Clock::now());
    EndEvent(lock);
  }

  void OnWritten(bool ok) {
    Lock lock(mutex_);
    writing_ = false;
    broken_ = broken_ || !ok;
    EndEvent(lock);
  }

  void OnOver(bool /*ok*/) {
    Lock lock(mutex_);
    broken_ = true;
    auto cancels = std::exchange(cancels_, {});
    lock.unlock();
    for (auto& entry : cancels) entry.second(absl::CancelledError("the caller has gone"));
    lock.lock();
    EndEvent(lock);
  }

  void OnFinished(bool /*ok*/) {
    Lock lock(mutex_);
    EndEvent(lock);
  }

  void EndEvent(Lock& lock) {
    --events_due_;
    Advance();
    if (!finishing_ || events_due_ > 0) return;
    lock.unlock();
    lane_.Leave(this);
    delete this;
  }

  // Begins calls of the open batch, for one turn at most.
  void TakeTurn(Lock& lock, trident::Deadline start) {
    using Item = wire::Reader::Item;
    input_ = Input::kDispatching;
    Item item = broken_ ? Item::kEnd : Item::kEntry;
    for (int count = 1; item != Item::kEnd && item != Item::kMalformed; ++count) {
      if (count % kCallsPerClockReading == 0 && trident::Clock::now() - start > kTurn) break;
      wire::Request request;
      item = batch_->Next(request);
      if (item == Item::kPing && replies_.size() == 0) replies_.AddPing();
      if (item == Item::kCancel) CancelCall(lock, request.id);
      if (item == Item::kEntry) Begin(lock, std::move(request));
    }
    input_ = item == Item::kMalformed ? Input::kEnded : Input::kIdle;
    if (item == Item::kMalformed) status_ = {grpc::INVALID_ARGUMENT, "a message is not a drpc.v1.CallBatch"};
    if (item == Item::kEnd || item == Item::kMalformed) {
      batch_.reset();
      message_.Clear();
    }
  }

  void Begin(Lock& lock, wire::Request&& request) {
    const uint64_t id = request.id;
    if (request.timeout_us != 0) {
      const uint64_t longest = std::chrono::microseconds(wire::kLongestTimeout).count();
      request.call.deadline = batch_arrived_ + std::chrono::microseconds(std::min(request.timeout_us, longest));
    }
    ++unanswered_;
    beginning_ = id;
    lock.unlock();
    trident::Cancel cancel =
        lane_.Dispatch(caller_, std::move(request), batch_arrived_,
                       [this, id](absl::StatusOr<trident::Reply>&& result) { Answer(id, std::move(result)); });
    lock.lock();
    if (std::exchange(beginning_, std::nullopt) && cancel) cancels_.emplace(id, std::move(cancel));
  }

  void CancelCall(Lock& lock, uint64_t id) {
    auto found = cancels_.extract(id);
    if (found.empty()) return;
    lock.unlock();
    found.mapped()(absl::CancelledError("the caller cancelled the call"));
    lock.lock();
  }

  // On any thread.
  void Answer(uint64_t id, absl::StatusOr<trident::Reply>&& result) {
    wire::Response response = lane_.Respond(std::move(result));
    const std::lock_guard lock(mutex_);
    if (backlog_bytes_ > std::max(lane_.limits().max_queued_bytes, kBacklogBytes)) {
      response = lane_.Respond(OverLimit("the reply was dropped: what the caller has yet to read", backlog_bytes_,
                                         lane_.limits().max_queued_bytes, "max-queued-bytes"));
    }
    response.id = id;
    if (replies_.size() > 0 && replies_.size() + response.payload.size() > kBatchBytes) {
      backlog_bytes_ += replies_.size();
      backlog_.push_back(replies_.Take());
    }
    replies_.Add(std::move(response));
    if (beginning_ == id) {
      beginning_.reset();
    } else {
      cancels_.erase(id);
    }
    --unanswered_;
    Advance();
  }

  // Starts whichever operations are due. Needs `mutex_`.
  void Advance() {
    if (finishing_ || input_ == Input::kDispatching) return;
    if (broken_) {
      backlog_.clear();
      backlog_bytes_ = 0;
      replies_ = {};
    }
    if (!writing_ && (!backlog_.empty() || replies_.size() > 0)) Write();
    if (input_ == Input::kIdle && backlog_bytes_ < kBacklogBytes) {
      ++events_due_;
      input_ = batch_ ? Input::kBetweenTurns : Input::kReading;
      if (batch_) {
        alarm_.Set(lane_.queue(), gpr_inf_past(GPR_CLOCK_MONOTONIC), turn_.tag());
      } else {
        stream_.Read(&message_, read_.tag());
      }
    }
    if ((closing_ || input_ == Input::kEnded) && !batch_ && unanswered_ == 0 && !writing_) {
      finishing_ = true;
      ++events_due_;
      stream_.Finish(status_, finished_.tag());
    }
  }

  void Write() {
    writing_ = true;
    ++events_due_;
    if (backlog_.empty()) {
      stream_.Write(replies_.Take(), written_.tag());
      return;
    }
    backlog_bytes_ -= backlog_.front().Length();
    stream_.Write(backlog_.front(), written_.tag());
    backlog_.pop_front();
  }

  Lane& lane_;
  grpc::ServerContext context_;
  grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer> stream_{&context_};
  grpc::Alarm alarm_;
  absl::StatusOr<std::string> caller_;

  // Guards all that follows.
  std::mutex mutex_;
  Input input_ = Input::kIdle;
  grpc::ByteBuffer message_;
  std::optional<wire::Reader> batch_;
  trident::Deadline batch_arrived_;

  size_t unanswered_ = 0;
  // The call that is being handed to the gateway, until it is answered.
  std::optional<uint64_t> beginning_;
  std::unordered_map<uint64_t, trident::Cancel> cancels_;

  wire::Writer replies_;
  std::deque<grpc::ByteBuffer> backlog_;
  size_t backlog_bytes_ = 0;

  // The first write is the headers, and the first two events are its end and the RPC's.
  bool writing_ = true;
  int events_due_ = 2;
  bool broken_ = false;
  bool closing_ = false;
  bool finishing_ = false;
  grpc::Status status_;

  wire::EventOf<CallStream> arrived_{this, &CallStream::OnArrived};
  wire::EventOf<CallStream> read_{this, &CallStream::OnRead};
  wire::EventOf<CallStream> turn_{this, &CallStream::OnTurn};
  wire::EventOf<CallStream> written_{this, &CallStream::OnWritten};
  wire::EventOf<CallStream> over_{this, &CallStream::OnOver};
  wire::EventOf<CallStream> finished_{this, &CallStream::OnFinished};
};

}  // namespace

void AwaitCallStream(Lane& lane) { new CallStream(lane); }

}  // namespace drpc
