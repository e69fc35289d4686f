#include "client/worker/attachment.h"

#include <grpcpp/channel.h>

#include <algorithm>
#include <chrono>

#include "client/wire/deadlines.h"
#include "client/wire/messages.h"
#include "client/wire/reports.h"
#include "client/worker/protocol.h"
#include "client/worker/reporter.h"
#include "trident/execution/lineage.h"
#include "trident/trace.h"

namespace drpc {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

// What an entry adds to a message, apart from its payload.
constexpr size_t kEntryBytes = 32;
// A long batch sends the replies that it has this often.
constexpr microseconds kTurn(500);
constexpr int kCallsPerClockReading = 16;
// A host that accepts a connection and says nothing is tried again after this.
constexpr std::chrono::seconds kWelcomeTime(20);

absl::Status Detached() { return absl::UnavailableError("the worker has lost its server"); }

}  // namespace

absl::Status Attachment::Run(const std::shared_ptr<grpc::Channel>& channel, std::function<void()> on_welcome) {
  on_welcome_ = std::move(on_welcome);
  Lock lock(mutex_);
  *Outgoing(0).mutable_hello() = offer_->hello;
  stream_ = v1::Worker::NewStub(channel)->AsyncAttach(&context_, &queue_, written_.tag());
  stream_->Read(&incoming_, read_.tag());
  lock.unlock();

  const trident::Deadline started = trident::Clock::now();
  trident::Deadline beat = started;
  void* tag = nullptr;
  bool ok = false;
  while (!finished_) {
    const trident::Deadline now = trident::Clock::now();
    const trident::Clock::duration period = milliseconds(welcomed_ ? welcome_.heartbeat_ms() : 1000);
    if (now - beat >= period) {
      beat = now;
      if (!welcomed_ && now - started > kWelcomeTime) Abort();
      const std::lock_guard beating(mutex_);
      if (welcomed_) Beat();
      Flush();
    }
    if (queue_.AsyncNext(&tag, &ok, wire::ToTimespec(beat + period)) == grpc::CompletionQueue::GOT_EVENT) {
      static_cast<wire::Event*>(tag)->Happen(ok);
    }
  }
  queue_.Shutdown();
  while (queue_.Next(&tag, &ok)) {
  }
  StopCalls();
  return wire::FromGrpc(status_);
}

void Attachment::Drain() {
  const std::lock_guard lock(mutex_);
  if (!welcomed_) return Abort();
  Outgoing(0).set_draining(true);
  Flush();
}

void Attachment::OnRead(bool ok) {
  Lock lock(mutex_);
  if (!ok) {
    closed_ = true;
    return stream_->Finish(&status_, over_.tag());
  }
  const bool first = !std::exchange(welcomed_, true);
  if (first) welcome_ = incoming_.welcome();
  holding_ = true;
  lock.unlock();
  if (first) on_welcome_();

  const trident::Deadline arrived = trident::Clock::now();
  trident::Deadline flushed = arrived;
  size_t bytes = 0;
  for (int count = 0; v1::WorkerCall & request : *incoming_.mutable_calls()) {
    bytes += request.args().size();
    StartCall(request, arrived);
    if (++count % kCallsPerClockReading == 0 && trident::Clock::now() - flushed > kTurn) {
      flushed = trident::Clock::now();
      const std::lock_guard flushing(mutex_);
      holding_ = false;
      Flush();
      holding_ = true;
    }
  }
  for (const uint64_t id : incoming_.cancel_ids()) CancelCall(id);
  for (v1::WorkerReply& reply : *incoming_.mutable_nested_replies()) FinishNested(reply);

  lock.lock();
  holding_ = false;
  if (first || incoming_.drained()) Beat();
  drained_ = drained_ || incoming_.drained();
  Flush();
  lock.unlock();
  wire::Recycle(incoming_, bytes);
  stream_->Read(&incoming_, read_.tag());
}

void Attachment::OnWritten(bool ok) {
  const std::lock_guard lock(mutex_);
  writing_ = false;
  closed_ = closed_ || !ok;
  Flush();
}

void Attachment::OnFinished(bool /*ok*/) { finished_ = true; }

void Attachment::StartCall(v1::WorkerCall& request, trident::Deadline arrived) {
  const uint64_t id = request.id();
  if (request.function() >= offer_->plans.size()) return Answer(id, absl::InternalError("no such function here"));
  Lock lock(mutex_);
  Running& running = running_.try_emplace(id, *this, id).first->second;
  if (request.profile()) running.profile = std::make_shared<trident::PlanReport>();
  lock.unlock();
  trident::Trace trace{request.request_id()};
  if (!request.traceparent().empty()) trident::ReadTraceparent(request.traceparent(), trace);
  const uint64_t timeout_us = std::min<uint64_t>(request.timeout_us(), microseconds(wire::kLongestTimeout).count());
  trident::Cancel cancel = offer_->plans[request.function()]->Start(
      {.args = std::move(*request.mutable_args()),
       .bytes = request.binary(),
       .typed_rows = request.typed_rows(),
       .deadline = arrived + microseconds(timeout_us),
       .dispatcher = &running,
       .trace = trace,
       .profile = running.profile},
      [self = shared_from_this(), id](absl::StatusOr<trident::Reply>&& result) {
        self->Answer(id, std::move(result));
      });
  if (!cancel) return;
  lock.lock();
  if (const auto found = running_.find(id); found != running_.end()) found->second.cancel = std::move(cancel);
}

void Attachment::CancelCall(uint64_t id) {
  Lock lock(mutex_);
  const auto found = running_.find(id);
  if (found == running_.end()) return;
  trident::Cancel cancel = std::exchange(found->second.cancel, nullptr);
  lock.unlock();
  if (cancel) cancel(absl::CancelledError("the server no longer waits for the call"));
}

void Attachment::Answer(uint64_t id, absl::StatusOr<trident::Reply>&& result) {
  v1::WorkerReply reply;
  wire::ToWorkerReply(id, std::move(result), welcome_.max_reply_bytes(), reply);
  const std::lock_guard lock(mutex_);
  if (const auto ended = running_.extract(id); !ended.empty() && ended.mapped().profile != nullptr) {
    *reply.mutable_profile() = wire::ToProto(*ended.mapped().profile);
  }
  if (closed_) return;
  Outgoing(reply.output().size()).add_replies()->Swap(&reply);
  Flush();
}

trident::Cancel Attachment::StartNested(uint64_t parent_id, std::string_view function, trident::Call&& call,
                                        trident::Done&& done) {
  // The server would not know that this call waits for writes which its parent has yet to commit. The engine does.
  if (call.lineage != nullptr && !call.lineage->writing.empty()) {
    const auto own = std::ranges::find(offer_->plans, function, &trident::Plan::name);
    if (own != offer_->plans.end() && (*own)->writes_state()) return (*own)->Start(std::move(call), std::move(done));
  }
  Lock lock(mutex_);
  if (closed_) {
    lock.unlock();
    done(Detached());
    return nullptr;
  }
  const uint64_t id = ++last_nested_id_;
  nested_.emplace(id, Nested{std::move(done), call.typed_rows});
  v1::NestedCall& request = *Outgoing(call.args.size()).add_nested_calls();
  request.set_id(id);
  request.set_parent_id(parent_id);
  request.set_function(std::string(function));
  request.set_args(std::move(call.args));
  request.set_binary(call.bytes);
  request.set_typed_rows(call.typed_rows);
  request.set_timeout_us(wire::TimeoutUs(call.deadline, trident::Clock::now()));
  Flush();
  return [weak = weak_from_this(), id](absl::Status why) {
    if (const std::shared_ptr<Attachment> self = weak.lock()) self->CancelNested(id, std::move(why));
  };
}

void Attachment::CancelNested(uint64_t id, absl::Status why) {
  Lock lock(mutex_);
  auto nested = nested_.extract(id);
  if (nested.empty()) return;
  Outgoing(0).add_cancel_nested_ids(id);
  Flush();
  lock.unlock();
  nested.mapped().done(std::move(why));
}

void Attachment::FinishNested(v1::WorkerReply& reply) {
  Lock lock(mutex_);
  auto nested = nested_.extract(reply.id());
  lock.unlock();
  if (nested.empty()) return;
  nested.mapped().done(wire::FromWorkerReply(reply, nested.mapped().typed_rows, welcome_.max_reply_bytes()));
}

void Attachment::StopCalls() {
  Lock lock(mutex_);
  std::vector<uint64_t> ids;
  ids.reserve(running_.size());
  for (const auto& entry : running_) ids.push_back(entry.first);
  auto nested = std::exchange(nested_, {});
  lock.unlock();
  for (const uint64_t id : ids) CancelCall(id);
  for (auto& entry : nested) entry.second.done(Detached());
}

v1::FromWorker& Attachment::Outgoing(size_t bytes) {
  if (outgoing_bytes_ >= wire::kWorkerMessageBytes) {
    backlog_.emplace_back().Swap(&outgoing_);
    outgoing_bytes_ = 0;
  }
  outgoing_bytes_ += kEntryBytes + bytes;
  return outgoing_;
}

void Attachment::Beat() {
  if (closed_) return;
  const trident::Report gained = offer_->reporter->TakeGains();
  v1::FromWorker& message = Outgoing(0);
  if (!gained.plans.empty() || !gained.counters.empty()) message.mutable_report()->MergeFrom(wire::ToProto(gained));
}

void Attachment::Flush() {
  if (writing_ || holding_ || closed_) return;
  writing_ = true;
  if (!backlog_.empty()) {
    stream_->Write(backlog_.front(), written_.tag());
    backlog_.pop_front();
  } else if (outgoing_bytes_ != 0) {
    stream_->Write(outgoing_, written_.tag());
    wire::Recycle(outgoing_, std::exchange(outgoing_bytes_, 0));
  } else if (drained_) {
    closed_ = true;
    stream_->WritesDone(written_.tag());
  } else {
    writing_ = false;
  }
}

}  // namespace drpc
