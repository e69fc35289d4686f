#include "client/library/loop.h"

#include <optional>

#include "client/wire/deadlines.h"

namespace drpc {
namespace {

// After a rest this long, the news that came meanwhile is read before a call is sent: its server may have gone.
constexpr std::chrono::microseconds kLongRest(500);

// The loop whose own thread this is.
thread_local const ClientLoop* served_loop = nullptr;

class Answer {
 public:
  void Set(absl::StatusOr<trident::Reply>&& result) {
    const std::lock_guard lock(mutex_);
    result_ = std::move(result);
    set_.notify_one();
  }
  // Only for the thread that would call Set.
  bool is_set() const { return result_.has_value(); }
  absl::StatusOr<trident::Reply> Take() {
    std::unique_lock lock(mutex_);
    set_.wait(lock, [this] { return is_set(); });
    return *std::move(result_);
  }

 private:
  std::mutex mutex_;
  std::condition_variable set_;
  std::optional<absl::StatusOr<trident::Reply>> result_;
};

}  // namespace

ClientLoop::ClientLoop(const absl::StatusOr<std::vector<wire::Endpoint>>& servers, const ClientOptions& options)
    : options_(options),
      router_(servers.value_or(std::vector<wire::Endpoint>()), options.wait_for_server, queue_),
      refusal_(servers.status()) {}

void ClientLoop::Prepare(ClientCall& call) {
  call.id = last_id_.fetch_add(1, std::memory_order_relaxed) + 1;
  if (options_.timeout && call.call.deadline == trident::kNoDeadline) call.call.deadline = After(*options_.timeout);
}

uint64_t ClientLoop::Start(ClientCall&& call) {
  Prepare(call);
  const uint64_t id = call.id;
  if (served_loop == this) {
    from_callbacks_.push_back(std::move(call));
    return id;
  }
  Lock lock(mutex_);
  if (refusal_.ok()) {
    inbox_.push_back(std::move(call));
    Alert();
  } else {
    absl::Status refusal = refusal_;
    lock.unlock();
    call.Finish(std::move(refusal));
  }
  return id;
}

absl::StatusOr<trident::Reply> ClientLoop::Wait(ClientCall&& call) {
  if (served_loop == this) return absl::FailedPreconditionError("a callback cannot wait for a call on its own client");
  Answer answer;
  call.done = [&answer](absl::StatusOr<trident::Reply>&& result) { answer.Set(std::move(result)); };
  Prepare(call);

  Lock lock(mutex_);
  if (!refusal_.ok()) return refusal_;
  if (driver_ != Driver::kNobody) {
    inbox_.push_back(std::move(call));
    Alert();
  } else {
    driver_ = Driver::kCaller;
    lock.unlock();
    CatchUp();
    router_.Add(std::move(call));
    lock.lock();
    while (!answer.is_set() && inbox_.empty()) Step(lock);
    if (inbox_.empty() && router_.idle()) {
      Rest();
    } else {
      HandToOwnThread();
    }
  }
  lock.unlock();
  return answer.Take();
}

void ClientLoop::Cancel(uint64_t id, absl::Status why) {
  const Lock lock(mutex_);
  if (stopping_ || driver_ == Driver::kNobody) return;
  cancels_.emplace_back(id, std::move(why));
  Alert();
}

// This and the next need `mutex_`.
void ClientLoop::Alert() {
  if (driver_ == Driver::kNobody) return HandToOwnThread();
  if (!std::exchange(alerted_, true)) alarm_.Set(&queue_, gpr_inf_past(GPR_CLOCK_MONOTONIC), alert_.tag());
}

void ClientLoop::HandToOwnThread() {
  driver_ = Driver::kOwnThread;
  if (!thread_.joinable()) thread_ = std::thread([this] { Serve(); });
  own_turn_.notify_one();
}

void ClientLoop::OnAlerted(bool /*ok*/) {
  const Lock lock(mutex_);
  alerted_ = false;
}

void ClientLoop::Serve() {
  served_loop = this;
  Lock lock(mutex_);
  while (true) {
    own_turn_.wait(lock, [this] { return driver_ == Driver::kOwnThread || stopping_; });
    if (stopping_) return;
    lock.unlock();
    CatchUp();
    lock.lock();
    while (!stopping_ && !(inbox_.empty() && from_callbacks_.empty() && router_.idle())) Step(lock);
    Rest();
  }
}

void ClientLoop::CatchUp() {
  if (trident::Clock::now() - rested_at_ < kLongRest) return;
  // A poll attends to one socket.
  for (size_t quiet = 0; quiet <= router_.links() && !router_.closed();) {
    quiet = Poll(gpr_inf_past(GPR_CLOCK_MONOTONIC)) ? 0 : quiet + 1;
  }
}

void ClientLoop::Rest() {
  driver_ = Driver::kNobody;
  cancels_.clear();
  rested_at_ = trident::Clock::now();
}

// Takes what is new, sends it, and waits for one event.
void ClientLoop::Step(Lock& lock) {
  adding_.swap(inbox_);
  const auto cancels = std::exchange(cancels_, {});
  lock.unlock();

  const auto add = [this] {
    for (ClientCall& call : adding_) router_.Add(std::move(call));
    adding_.clear();
  };
  add();
  adding_.swap(from_callbacks_);
  add();
  for (const auto& [id, why] : cancels) router_.Cancel(id, why);
  const trident::Deadline due = router_.Advance();
  if (!from_callbacks_.empty()) {
    Poll(gpr_inf_past(GPR_CLOCK_MONOTONIC));
  } else if (!router_.idle()) {
    Poll(wire::ToTimespec(due));
  }
  lock.lock();
}

bool ClientLoop::Poll(gpr_timespec until) {
  void* tag = nullptr;
  bool ok = false;
  if (queue_.AsyncNext(&tag, &ok, until) != grpc::CompletionQueue::GOT_EVENT) return false;
  static_cast<wire::Event*>(tag)->Happen(ok);
  return true;
}

void ClientLoop::Stop() {
  const absl::Status why = absl::CancelledError("the client was destroyed");
  {
    const Lock lock(mutex_);
    refusal_ = why;
    stopping_ = true;
    if (driver_ == Driver::kOwnThread) Alert();
    own_turn_.notify_one();
  }
  if (thread_.joinable()) thread_.join();

  router_.Close(why);
  for (ClientCall& call : from_callbacks_) call.Finish(why);
  for (ClientCall& call : inbox_) call.Finish(why);
  const gpr_timespec never = wire::ToTimespec(trident::kNoDeadline);
  for (router_.Advance(); !router_.closed(); router_.Advance()) Poll(never);
  queue_.Shutdown();
  while (Poll(never)) {
  }
}

}  // namespace drpc
