#include "drpc-server/thrift/polled_functions.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "drpc-server/gateway/failure.h"
#include "drpc-server/gateway/secret.h"
#include "trident/text.h"

namespace drpc::thrift {
namespace {

// Anyone who reaches the port can make a function, so these bound what that can cost.
constexpr size_t kMostFunctions = 10'000;
constexpr size_t kLongestName = 1024;

struct PolledCall {
  std::string id;
  std::string args;
  trident::Done done;
  bool fetched = false;
  std::weak_ptr<const void> poller;
};
using Calls = std::list<PolledCall>;

}  // namespace

// `mutex` guards the queues too. No call is answered under it, as that may start another.
struct PolledFunctions::Shared {
  struct Place {
    Queue* queue;
    Calls::iterator call;
  };

  void Finish(const std::string& id, absl::StatusOr<trident::Reply> result, bool by_topology);

  Gateway& gateway;
  std::chrono::nanoseconds grace;
  std::mutex mutex;
  std::unordered_map<std::string, std::shared_ptr<Queue>> queues;
  std::unordered_map<std::string, Place> places;
};

// But for Start and Expire, its methods need the mutex.
class PolledFunctions::Queue final : public Function, public std::enable_shared_from_this<Queue> {
 public:
  Queue(std::shared_ptr<Shared> shared, std::string name) : shared_(std::move(shared)), name_(std::move(name)) {}

  trident::Cancel Start(trident::Call call, trident::Done done) override {
    if (call.bytes && !trident::IsUtf8(call.args)) {
      done(absl::InvalidArgumentError("a Storm topology serves " + trident::Quote(name_) + ", and takes only text"));
      return nullptr;
    }
    std::string id = NewSecret();
    std::unique_lock lock(shared_->mutex);
    if (withdrawn_) {
      lock.unlock();
      done(Gone());
      return nullptr;
    }
    shared_->places[id] = {this, waiting_.insert(waiting_.end(), {id, std::move(call.args), std::move(done)})};
    return [shared = shared_, id = std::move(id)](const absl::Status& why) { shared->Finish(id, why, false); };
  }

  void Offer() {
    shared_->gateway.SetFallback(name_, shared_from_this());
    ExpireAt(trident::Clock::now() + shared_->grace);
  }

  // Returns the calls that it had.
  Calls Withdraw() {
    withdrawn_ = true;
    shared_->gateway.engine().Forget(timer_);
    shared_->gateway.SetFallback(name_, nullptr);
    fetched_.splice(fetched_.end(), waiting_);
    for (const PolledCall& call : fetched_) shared_->places.erase(call.id);
    return std::move(fetched_);
  }

  void NoteLife() { last_seen_ = trident::Clock::now(); }

  Request Fetch(const std::shared_ptr<const void>& poller) {
    NoteLife();
    if (waiting_.empty()) return {};
    fetched_.splice(fetched_.end(), waiting_, waiting_.begin());
    PolledCall& call = fetched_.back();
    call.fetched = true;
    call.poller = poller;
    return {call.id, std::move(call.args)};
  }

  trident::Done Remove(Calls::iterator call) {
    trident::Done done = std::move(call->done);
    (call->fetched ? fetched_ : waiting_).erase(call);
    return done;
  }

 private:
  absl::Status Gone() const {
    return Fail(Failure::kUnavailable,
                "the Storm topology that served " + trident::Quote(name_) + " has stopped polling");
  }

  void ExpireAt(trident::Deadline when) {
    timer_ = shared_->gateway.engine().At(when, [self = shared_from_this()] { self->Expire(); });
  }

  void Expire() {
    std::unique_lock lock(shared_->mutex);
    if (withdrawn_) return;
    if (std::ranges::any_of(fetched_, [](const PolledCall& call) { return !call.poller.expired(); })) NoteLife();
    if (const trident::Deadline end = last_seen_ + shared_->grace; end > trident::Clock::now()) {
      ExpireAt(end);
      return;
    }
    Calls calls = Withdraw();
    shared_->queues.erase(name_);
    lock.unlock();
    for (PolledCall& call : calls) call.done(Gone());
  }

  std::shared_ptr<Shared> shared_;
  std::string name_;
  Calls waiting_;
  Calls fetched_;
  trident::Deadline last_seen_;
  trident::Engine::Timer timer_;
  bool withdrawn_ = false;
};

void PolledFunctions::Shared::Finish(const std::string& id, absl::StatusOr<trident::Reply> result, bool by_topology) {
  std::unique_lock lock(mutex);
  const auto place = places.extract(id);
  if (place.empty()) return;
  const auto [queue, call] = place.mapped();
  if (by_topology) queue->NoteLife();
  trident::Done done = queue->Remove(call);
  lock.unlock();
  done(std::move(result));
}

PolledFunctions::PolledFunctions(Gateway& gateway, std::chrono::nanoseconds grace)
    : shared_(new Shared{gateway, grace}) {}

// The gateway has drained, so there are no calls to answer.
PolledFunctions::~PolledFunctions() {
  const std::lock_guard lock(shared_->mutex);
  for (const auto& [name, queue] : std::exchange(shared_->queues, {})) queue->Withdraw();
}

absl::StatusOr<PolledFunctions::Request> PolledFunctions::Fetch(const std::string& function,
                                                                const std::shared_ptr<const void>& poller) {
  const std::lock_guard lock(shared_->mutex);
  if (const auto known = shared_->queues.find(function); known != shared_->queues.end()) {
    return known->second->Fetch(poller);
  }
  const auto refuse = [&](const std::string& why) {
    return Fail(Failure::kNotAllowed, "cannot serve " + trident::Quote(function) + ": " + why);
  };
  if (shared_->gateway.access().RulesFor(function).serve) {
    return refuse("an access list names who may, and the invocations port is anonymous");
  }
  if (function.empty() || function.size() > kLongestName || !trident::IsUtf8(function)) {
    return refuse("a name is 1 to " + std::to_string(kLongestName) + " bytes of UTF-8");
  }
  if (shared_->queues.size() == kMostFunctions) {
    return refuse("topologies already poll for " + std::to_string(kMostFunctions) + " functions");
  }
  const auto queue = shared_->queues[function] = std::make_shared<Queue>(shared_, function);
  queue->Offer();
  return queue->Fetch(poller);
}

void PolledFunctions::Finish(const std::string& id, absl::StatusOr<trident::Reply> result) {
  shared_->Finish(id, std::move(result), true);
}

}  // namespace drpc::thrift
