// What a pool does about workers that leave, die, fall silent or get stuck.
#include <algorithm>
#include <ctime>
#include <ranges>

#include "drpc-server/workers/pool.h"
#include "trident/text.h"

namespace drpc {
namespace {

using State = Member::State;

// Time is counted in ticks, so that a server that was itself held up blames no worker.
constexpr int kTicksPerHeartbeat = 4;
constexpr int kMissedHeartbeats = 3;
constexpr int kMaxDeaths = 3;
constexpr int kMaxReturns = 8;
// A process that uses less than one part in this many of a processor is idle.
constexpr int kIdleShare = 100;

std::chrono::nanoseconds ProcessorTime(uint32_t pid) {
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(static_cast<pid_t>(pid), &clock) != 0 || clock_gettime(clock, &used) != 0) return {};
  return std::chrono::seconds(used.tv_sec) + std::chrono::nanoseconds(used.tv_nsec);
}

// A worker begins its calls in order, so it is the oldest that keeps a silent one from answering for the others.
void ExcuseAllButOldest(Member& member) {
  if (member.cancelled_at.empty()) return;
  const uint64_t oldest = std::ranges::min(std::views::keys(member.calls));
  for (auto& [id, tick] : member.cancelled_at) tick += id != oldest ? 1 : 0;
}

bool IsServing(const Seat* seat) { return seat->member->state == State::kServing; }

}  // namespace

void Pool::ExplainVacancy(std::string why) {
  const Lock lock(*this);
  vacancy_cause_ = std::move(why);
}

void Pool::Close() {
  const Lock lock(*this);
  closed_ = true;
  for (Member* member : members_) member->disconnect();
  Rebalance();
}

std::optional<absl::Status> Pool::CheckVacancy(const CallQueue& queue) const {
  if (!closed_ && (queue.vacant_ticks < Ticks(timing_.vacancy) || std::ranges::any_of(queue.seats, IsServing))) {
    return std::nullopt;
  }
  return absl::UnavailableError("function " + trident::Quote(queue.name) + " has no worker" +
                                (vacancy_cause_.empty() ? "" : ": " + vacancy_cause_));
}

// Gives every waiting call to a worker that can take it, or fails it if it has waited long enough for one.
void Pool::Rebalance() {
  TrySuspects();
  for (const auto& [name, queue] : queues_) {
    HandOutWaiting(*queue);
    for (PoolCall::List* list : {&queue->suspects, &queue->nested, &queue->waiting}) {
      const std::optional<absl::Status> vacant = list->empty() ? std::nullopt : CheckVacancy(*queue);
      while (vacant && !list->empty()) Fail(*Dequeue(*list->front()), *vacant);
    }
  }
}

void Pool::TrySuspects() {
  if (quarantine_.ticks > Ticks(timing_.isolation)) {
    quarantine_ = {};
    for (const auto& [name, queue] : queues_) {
      while (!queue->suspects.empty()) Place(Dequeue(*queue->suspects.back()), true);
    }
  }
  if (quarantine_.on_trial != nullptr) return;
  // The worker that is already emptying wins a tie.
  const auto rank = [this](const Seat* seat) {
    return std::tuple(!IsServing(seat), IsSilent(*seat->member), !seat->member->calls.empty(),
                      seat->member != quarantine_.member, seat->member->calls.size());
  };
  for (const auto& [name, queue] : queues_) {
    if (queue->suspects.empty() || std::ranges::none_of(queue->seats, IsServing)) continue;
    Seat& seat = **std::ranges::min_element(queue->seats, {}, rank);
    quarantine_.member = seat.member;
    if (seat.member->calls.empty()) {
      quarantine_.on_trial = queue->suspects.front().get();
      Hand(Dequeue(*queue->suspects.front()), seat);
    }
    return;
  }
  quarantine_ = {};
}

// For a call that its worker has not begun, or that may be repeated.
void Pool::PlaceAgain(CallPointer call) {
  if (call->cancelled) return Fail(*call, absl::CancelledError("the call was cancelled"));
  if (call->returns >= kMaxReturns) return Fail(*call, absl::UnavailableError("every worker gave the call back"));
  Place(std::move(call), true);
}

void Pool::TakeBackUnsent(Member& member) {
  const std::vector<uint64_t> unsent = std::exchange(member.unsent, {});
  for (const uint64_t id : std::views::reverse(unsent)) {
    if (CallPointer call = Unseat(member, id)) PlaceAgain(std::move(call));
  }
}

void Pool::Retire(Member& member, State state) {
  member.state = state == State::kDraining && member.calls.empty() ? State::kDrained : state;
  if (quarantine_.member == &member && quarantine_.on_trial == nullptr) quarantine_.member = nullptr;
  if (state != State::kDrained) {
    TakeBackUnsent(member);
    Rebalance();
  }
  member.has_news.notify_one();
  member.on_change();
}

void Pool::Leave(Member& member) {
  const Lock lock(*this);
  std::erase(members_, &member);
  for (Seat& seat : member.seats) std::erase(seat.queue->seats, &seat);
  const bool stuck = member.state == State::kStuck;
  const PoolCall* culprit = quarantine_.member == &member ? quarantine_.on_trial : nullptr;
  if (quarantine_.member == &member) quarantine_ = {};

  std::vector<uint64_t> sent;
  for (const auto& entry : member.calls) {
    if (entry.first <= member.last_sent_id) sent.push_back(entry.first);
  }
  std::ranges::sort(sent);
  for (const uint64_t id : sent) {
    const bool repeatable = member.calls.at(id)->seat->repeatable;
    CallPointer call = Unseat(member, id);
    const std::string what = member.name + (stuck ? " got stuck" : " died or lost its connection");
    if (!repeatable || call->cancelled) {
      Fail(*call, absl::UnavailableError(what + " during the call"));
    } else if (++call->deaths == kMaxDeaths || call.get() == culprit) {
      Fail(*call, absl::UnavailableError(what + " during the call, as another worker had before it"));
    } else if (stuck) {
      PlaceAgain(std::move(call));
    } else {
      // The newest is the likeliest cause, so it is tried first.
      PoolCall::List& suspects = call->queue->suspects;
      Enqueue(std::move(call), suspects, true);
    }
  }
  TrySuspects();
  TakeBackUnsent(member);
  Rebalance();
  member.gone = true;
  member.has_news.notify_one();
  member.on_change();
}

uint64_t Pool::Ticks(WorkerTiming::Duration duration) const {
  return duration * kTicksPerHeartbeat / timing_.heartbeat;
}

bool Pool::IsSilent(const Member& member) { return member.silent_ticks > kMissedHeartbeats * kTicksPerHeartbeat; }

void Pool::StartTicking() {
  if (closed_ || std::exchange(ticking_, true)) return;
  engine_.At(trident::Clock::now() + timing_.heartbeat / kTicksPerHeartbeat, [weak = weak_from_this()] {
    if (const std::shared_ptr<Pool> pool = weak.lock()) pool->Tick();
  });
}

void Pool::Tick() {
  const Lock lock(*this);
  ++ticks_;
  if (quarantine_.member != nullptr) ++quarantine_.ticks;
  for (const auto& [name, queue] : queues_) {
    queue->vacant_ticks = std::ranges::any_of(queue->seats, IsServing) ? 0 : queue->vacant_ticks + 1;
  }
  for (Member* member : members_) Examine(*member);
  Rebalance();
  std::erase_if(queues_, [](const auto& entry) {
    const CallQueue& queue = *entry.second;
    return entry.second.use_count() == 1 && queue.waiting.empty() && queue.nested.empty() && queue.suspects.empty();
  });
  ticking_ = false;
  if (!queues_.empty() || !members_.empty()) StartTicking();
}

void Pool::Examine(Member& member) {
  const uint64_t patience = Ticks(timing_.stuck);
  ++member.silent_ticks;
  if (member.pid != 0) {
    // A function may hold up heartbeats while it computes, as one that keeps Python's lock does.
    const std::chrono::nanoseconds used = ProcessorTime(member.pid);
    const auto busy = std::chrono::nanoseconds(timing_.heartbeat) / kTicksPerHeartbeat / kIdleShare;
    const bool working = used - std::exchange(member.processor_time, used) > busy && !member.calls.empty();
    member.idle_ticks = working ? 0 : member.idle_ticks + 1;
    if (IsSilent(member)) ExcuseAllButOldest(member);
  }
  if (member.state != State::kStuck) {
    const auto overdue = [&](const auto& entry) { return ticks_ - entry.second > patience; };
    if (member.idle_ticks <= patience && std::ranges::none_of(member.cancelled_at, overdue)) return;
    Retire(member, State::kStuck);
  }
  // A long call is moved only once, or it might never end.
  const bool awaited = std::ranges::any_of(member.calls, [](const auto& entry) {
    const PoolCall& call = *entry.second;
    return !call.cancelled && (!call.seat->repeatable || call.deaths != 0);
  });
  if (!awaited || member.idle_ticks > patience) member.disconnect();
}

v1::WorkerStatus Pool::StatusOf(const Member& member) {
  v1::WorkerStatus status;
  status.set_name(member.name);
  status.set_state(member.state == State::kServing && !member.gone ? "serving" : "stopping");
  for (const v1::WorkerFunction& function : member.hello.functions()) status.add_functions(function.name());
  status.set_running_calls(member.calls.size());
  return status;
}

v1::WorkerStatus Pool::Describe(const Member& member) const {
  const std::lock_guard lock(mutex_);
  return StatusOf(member);
}

std::vector<v1::WorkerStatus> Pool::Describe() const {
  const std::lock_guard lock(mutex_);
  std::vector<v1::WorkerStatus> statuses;
  statuses.reserve(members_.size());
  for (const Member* member : members_) statuses.push_back(StatusOf(*member));
  return statuses;
}

}  // namespace drpc
