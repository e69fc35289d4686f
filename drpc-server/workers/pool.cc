// The way of a call through a pool, while all goes well.
#include "drpc-server/workers/pool.h"

#include <algorithm>
#include <tuple>

#include "client/wire/deadlines.h"
#include "client/wire/reports.h"
#include "client/worker/protocol.h"
#include "trident/metrics/reports.h"
#include "trident/trace.h"

namespace drpc {
namespace {

// What a call adds to a message, apart from its argument.
constexpr size_t kEntryBytes = 32;
constexpr size_t kMostReportedSteps = 10'000;

using State = Member::State;

}  // namespace

class Pool::PoolFunction final : public Function {
 public:
  PoolFunction(std::shared_ptr<Pool> pool, std::shared_ptr<CallQueue> queue, std::shared_ptr<const void> pin)
      : pool_(std::move(pool)), queue_(std::move(queue)), pin_(std::move(pin)) {}

  bool writes_state() const override { return queue_->writes_state; }
  bool writes_local_state() const override { return queue_->writes_state && !queue_->shared_state; }
  bool repeatable() const override { return queue_->repeatable; }
  trident::Cancel Start(trident::Call call, trident::Done done) override {
    return pool_->Start(*queue_, std::move(call), std::move(done));
  }

 private:
  std::shared_ptr<Pool> pool_;
  std::shared_ptr<CallQueue> queue_;
  std::shared_ptr<const void> pin_;
};

std::shared_ptr<Function> Pool::Serve(const std::string& name, bool writes_state, std::shared_ptr<const void> pin) {
  const Lock lock(*this);
  return std::make_shared<PoolFunction>(shared_from_this(), QueueOf(name, writes_state), std::move(pin));
}

const std::shared_ptr<CallQueue>& Pool::QueueOf(const std::string& name, bool writes_state) {
  std::shared_ptr<CallQueue>& queue = queues_[name];
  if (queue == nullptr) {
    queue = std::make_shared<CallQueue>();
    queue->name = name;
    queue->writes_state = writes_state;
    StartTicking();
  }
  return queue;
}

void Pool::Join(Member& member) {
  const Lock lock(*this);
  member.seats.reserve(member.hello.functions_size());
  for (const v1::WorkerFunction& function : member.hello.functions()) {
    const std::shared_ptr<CallQueue>& queue = QueueOf(function.name(), function.writes_state());
    queue->writes_state = function.writes_state() || (queue->writes_state && !queue->seats.empty());
    queue->shared_state = function.shared_state() && (queue->shared_state || queue->seats.empty());
    queue->repeatable = function.repeatable() && (queue->repeatable || queue->seats.empty());
    queue->vacant_ticks = 0;
    member.seats.push_back({.member = &member,
                            .queue = queue,
                            .index = static_cast<uint32_t>(member.seats.size()),
                            .max_calls = std::max(function.max_calls(), 1U),
                            .repeatable = function.repeatable()});
    queue->seats.push_back(&member.seats.back());
  }
  members_.push_back(&member);
  StartTicking();
  if (closed_) member.disconnect();
  Rebalance();
}

trident::Cancel Pool::Start(CallQueue& queue, trident::Call&& call, trident::Done&& done) {
  auto started =
      std::make_shared<PoolCall>(PoolCall{.call = std::move(call), .queue = &queue, .done = std::move(done)});
  {
    const Lock lock(*this);
    Place(started, false);
  }
  return [pool = shared_from_this(), weak = std::weak_ptr(started)](const absl::Status& why) {
    if (const CallPointer running = weak.lock()) pool->Cancel(running, why);
  };
}

void Pool::Cancel(const CallPointer& call, const absl::Status& why) {
  const Lock lock(*this);
  if (call->list != nullptr) return Fail(*Dequeue(*call), why);
  if (call->seat == nullptr || std::exchange(call->cancelled, true)) return;
  Member& member = *call->seat->member;
  if (call->id > member.last_sent_id) {
    Fail(*Unseat(member, call->id), why);
    return Rebalance();
  }
  member.cancelled_at.emplace(call->id, ticks_);
  member.unsent_cancels.push_back(call->id);
  member.has_news.notify_one();
}

Seat* Pool::Choose(const CallQueue& queue, bool nested) const {
  const auto rank = [this](const Member& member) {
    return std::tuple(member.state != State::kServing, IsSilent(member), &member == quarantine_.member,
                      member.calls.size());
  };
  Seat* best = nullptr;
  bool any_responds = false;
  for (Seat* seat : queue.seats) {
    const Member& member = *seat->member;
    const bool serving = member.state == State::kServing;
    any_responds = any_responds || (serving && !IsSilent(member));
    const bool can = nested ? serving || member.state == State::kDraining
                            : serving && seat->calls < seat->max_calls && &member != quarantine_.member;
    if (can && (best == nullptr || rank(member) < rank(*best->member))) best = seat;
  }
  return best != nullptr && !nested && any_responds && IsSilent(*best->member) ? nullptr : best;
}

void Pool::Place(CallPointer call, bool first) {
  CallQueue& queue = *call->queue;
  const bool nested = call->nested();
  if (Seat* seat = Choose(queue, nested)) return Hand(std::move(call), *seat);
  if (std::optional<absl::Status> vacant = CheckVacancy(queue)) return Fail(*call, *std::move(vacant));
  Enqueue(std::move(call), nested ? queue.nested : queue.waiting, first);
}

void Pool::Hand(CallPointer call, Seat& seat) {
  Member& member = *seat.member;
  const uint64_t id = ++member.last_id;
  call->seat = &seat;
  call->id = id;
  ++seat.calls;
  member.calls.emplace(id, std::move(call));
  member.unsent.push_back(id);
  if (member.unsent.size() == 1) member.has_news.notify_one();
}

Pool::CallPointer Pool::Unseat(Member& member, uint64_t id) {
  auto node = member.calls.extract(id);
  if (node.empty()) return nullptr;
  CallPointer call = std::move(node.mapped());
  --std::exchange(call->seat, nullptr)->calls;
  if (call->cancelled) member.cancelled_at.erase(id);
  if (call.get() == quarantine_.on_trial) quarantine_.on_trial = nullptr;
  if (member.state == State::kDraining && member.calls.empty()) Retire(member, State::kDrained);
  return call;
}

void Pool::HandOutWaiting(CallQueue& queue) {
  for (PoolCall::List* list : {&queue.nested, &queue.waiting}) {
    while (!list->empty()) {
      Seat* seat = Choose(queue, list == &queue.nested);
      if (seat == nullptr) break;
      Hand(Dequeue(*list->front()), *seat);
    }
  }
}

void Pool::Fail(PoolCall& call, absl::Status why) {
  failed_.emplace_back(std::exchange(call.done, nullptr), std::move(why));
}

void Pool::Enqueue(CallPointer call, PoolCall::List& list, bool first) {
  PoolCall& waiting = *call;
  waiting.list = &list;
  waiting.position = list.insert(first ? list.begin() : list.end(), std::move(call));
}

Pool::CallPointer Pool::Dequeue(PoolCall& call) {
  CallPointer held = std::move(*call.position);
  std::exchange(call.list, nullptr)->erase(call.position);
  return held;
}

bool Pool::NextMessage(Member& member, v1::ToWorker& message) {
  std::vector<std::shared_ptr<const PoolCall>> calls;
  std::unique_lock lock(mutex_);
  member.has_news.wait(lock, [&] {
    return member.gone || !member.unsent.empty() || !member.unsent_cancels.empty() || !member.unsent_replies.empty() ||
           member.announced != member.state;
  });
  if (member.gone) return false;

  size_t bytes = 0;
  for (; !member.unsent_replies.empty() && bytes < wire::kWorkerMessageBytes; member.unsent_replies.pop_front()) {
    bytes += kEntryBytes + member.unsent_replies.front().output().size();
    *message.add_nested_replies() = std::move(member.unsent_replies.front());
  }
  calls.reserve(member.unsent.size());
  auto next = member.unsent.begin();
  for (; next != member.unsent.end() && bytes < wire::kWorkerMessageBytes; ++next) {
    const auto found = member.calls.find(*next);
    if (found == member.calls.end()) continue;
    v1::WorkerCall& entry = *message.add_calls();
    entry.set_id(member.last_sent_id = *next);
    entry.set_function(found->second->seat->index);
    bytes += kEntryBytes + calls.emplace_back(found->second)->call.args.size();
  }
  member.unsent.erase(member.unsent.begin(), next);
  for (const uint64_t id : std::exchange(member.unsent_cancels, {})) message.add_cancel_ids(id);
  if (const State state = member.state; std::exchange(member.announced, state) != state) {
    message.set_drained(state == State::kDrained);
    message.set_give_back(state == State::kStuck);
  }
  if (!calls.empty()) member.was_called = true;
  lock.unlock();

  const trident::Deadline now = trident::Clock::now();
  for (int i = 0; const auto& sent : calls) {
    v1::WorkerCall& entry = *message.mutable_calls(i++);
    entry.set_args(sent->call.args);
    entry.set_binary(sent->call.bytes);
    entry.set_typed_rows(sent->call.typed_rows);
    entry.set_timeout_us(wire::TimeoutUs(sent->call.deadline, now));
    entry.set_nested(sent->nested());
    entry.set_request_id(sent->call.trace.request_id);
    if (sent->call.trace.parent_id != 0) entry.set_traceparent(trident::TraceparentOf(sent->call.trace));
    entry.set_profile(sent->call.profile != nullptr);
  }
  return true;
}

void Pool::Receive(Member& member, v1::FromWorker& message) {
  if (message.has_report()) TakeReport(member, message.report());
  std::vector<std::pair<CallPointer, v1::WorkerReply*>> answered;
  answered.reserve(message.replies_size());
  {
    const Lock lock(*this);
    member.silent_ticks = member.idle_ticks = 0;
    if (message.draining() && member.state == State::kServing) Retire(member, State::kDraining);
    for (v1::WorkerReply& reply : *message.mutable_replies()) {
      CallPointer call = reply.id() <= member.last_sent_id ? Unseat(member, reply.id()) : nullptr;
      if (call == nullptr) continue;
      if (reply.not_begun()) {
        ++call->returns;
        PlaceAgain(std::move(call));
      } else {
        answered.emplace_back(std::move(call), &reply);
      }
    }
    if (quarantine_.member != nullptr) TrySuspects();
    for (const Seat& seat : member.seats) HandOutWaiting(*seat.queue);
  }
  if (!answered.empty()) member.has_answered = true;
  const size_t max_bytes = engine_.options().max_reply_bytes;
  for (const auto& [call, reply] : answered) {
    if (call->call.profile != nullptr) *call->call.profile = wire::FromProto(reply->profile());
    std::exchange(call->done, nullptr)(wire::FromWorkerReply(*reply, call->call.typed_rows, max_bytes));
  }
}

void Pool::TakeReport(const Member& member, const v1::Report& message) {
  trident::Report gained = wire::FromProto(message);
  // A worker from outside speaks only for the functions that it may serve.
  std::erase_if(gained.plans, [&](const trident::PlanReport& plan) {
    const auto& own = member.hello.functions();
    return !member.deployed && (plan.kind != trident::PlanReport::Kind::kFunction ||
                                std::ranges::find(own, plan.name, &v1::WorkerFunction::name) == own.end());
  });
  const std::lock_guard lock(mutex_);
  if (!member.deployed) {
    std::erase_if(report_.plans, [this](const trident::PlanReport& plan) { return !queues_.contains(plan.name); });
  }
  AddTo(report_, gained, kMostReportedSteps);
}

trident::Report Pool::report() const {
  const std::lock_guard lock(mutex_);
  return report_;
}

std::shared_ptr<const PoolCall> Pool::Find(const Member& member, uint64_t id) const {
  const std::lock_guard lock(mutex_);
  const auto found = member.calls.find(id);
  return id > member.last_sent_id || found == member.calls.end() || found->second->cancelled ? nullptr : found->second;
}

void Pool::SendNestedReply(Member& member, v1::WorkerReply&& reply) {
  const Lock lock(*this);
  if (member.gone) return;
  member.unsent_replies.push_back(std::move(reply));
  member.has_news.notify_one();
}

}  // namespace drpc
