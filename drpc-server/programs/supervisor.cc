#include "drpc-server/programs/supervisor.h"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <thread>
#include <utility>

#include "drpc-server/gateway/failure.h"
#include "drpc-server/gateway/secret.h"
#include "drpc-server/programs/environment.h"

namespace drpc {
namespace {

using State = Member::State;
using std::chrono::milliseconds;

constexpr const char* kServer = "server";
// Output gathers for this long between reads, so that a print on every call does not wake the server each time.
constexpr milliseconds kReadPause(5);
constexpr size_t kBytesPerRead = size_t{1} << 20;
constexpr milliseconds kLongestWait(60'000);
constexpr milliseconds kCancellationCheck(50);

std::string Quoting(const std::string& output) { return output.empty() ? "" : "; its last output:\n" + output; }

}  // namespace

Supervisor::Supervisor(ProgramSpec spec, std::shared_ptr<Pool> pool)
    : spec_(std::move(spec)),
      pool_(std::move(pool)),
      streams_(std::make_shared<ProgramStreams>(pool_->engine(), pool_->timing())),
      wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  for (size_t number = 1; number <= spec_.workers; ++number) {
    slots_.push_back({.name = "worker " + std::to_string(number), .number = number});
  }
  pool_->ExplainVacancy("its program is starting");
  if (wake_.get() < 0) {
    failure_ = absl::ResourceExhaustedError("the server has too many open files");
    stopping_ = true;
  }
}

void Supervisor::Wake() const { eventfd_write(wake_.get(), 1); }

void Supervisor::Stop() {
  stopping_ = true;
  Wake();
}

void Supervisor::Run(Door& door) {
  for (bool over = false; !over;) {
    std::unique_lock lock(mutex_);
    const trident::Deadline now = trident::Clock::now();
    const bool stopping = stopping_;
    trident::Deadline next = now + kLongestWait;
    size_t printed = 0;
    for (Child& child : children_) printed += ReadOutput(child);
    for (auto child = children_.begin(); child != children_.end();) {
      child = Tend(*child, now) ? std::next(child) : children_.erase(child);
    }
    for (Slot& slot : slots_) {
      if (slot.child == nullptr && !stopping && slot.start_at <= now) Start(slot, door, now);
      if (slot.child == nullptr && !stopping) next = std::min(next, slot.start_at);
    }
    for (const Child& child : children_) next = std::min(next, child.kill_at);
    over = stopping && children_.empty();
    const auto lines = std::exchange(unlogged_, {});
    lock.unlock();

    for (const auto& [source, line] : lines) spec_.log(source, line);
    if (over) break;
    if (printed != 0) std::this_thread::sleep_for(kReadPause);
    Wait(next);
  }
  pool_->ExplainVacancy("its program has been stopped");
  pool_->Close();
  spec_.log = nullptr;
  spec_.store = nullptr;
  finished_ = true;
}

void Supervisor::Wait(trident::Deadline until) {
  std::vector<pollfd> watched = {{wake_.get(), POLLIN}};
  for (const Child& child : children_) {
    watched.push_back({child.process->news(), POLLIN});
    if (!child.output_ended) watched.push_back({child.process->output(), POLLIN});
  }
  const milliseconds left = std::max(std::chrono::ceil<milliseconds>(until - trident::Clock::now()), milliseconds(0));
  poll(watched.data(), watched.size(), static_cast<int>(left.count()));
  eventfd_t wakes = 0;
  eventfd_read(wake_.get(), &wakes);
}

void Supervisor::Log(const std::string& source, std::string_view line) {
  if (spec_.log) unlogged_.emplace_back(source, line);
}

void Supervisor::Start(Slot& slot, Door& door, trident::Deadline now) {
  ++slot.starts;
  spec_.resumed = spec_.resumed || ready_;
  const std::string token = NewSecret();
  auto process = Process::Start(spec_.folder, spec_.entry, EnvironmentOf(spec_, slot.number, door.address(), token));
  if (!process.ok()) {
    RecordEnd(slot, std::string(process.status().message()), "");
    return ScheduleStart(slot, pool_->timing().longest_pause, now);
  }
  children_.push_back({.slot = slot,
                       .token = token,
                       .process = *std::move(process),
                       .output = Output([this, &slot](std::string_view line) { Log(slot.name, line); }),
                       .started_at = now,
                       .listening = door.Listen(),
                       .kill_at = now + pool_->timing().start});
  slot.child = &children_.back();
  Log(kServer, "starting " + slot.name + " of version " + std::to_string(spec_.version));
}

size_t Supervisor::ReadOutput(Child& child) {
  std::array<char, size_t{64} << 10> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  size_t total = 0;
  while (!child.output_ended && total < kBytesPerRead) {
    const ssize_t size = read(child.process->output(), buffer.data(), buffer.size());
    child.output_ended = size == 0;
    if (size <= 0) break;
    child.output.Add({buffer.data(), static_cast<size_t>(size)}, trident::Clock::now());
    total += size;
  }
  return total;
}

// False once the process has ended.
bool Supervisor::Tend(Child& child, trident::Deadline now) {
  const Member* member = child.member.get();
  if (const std::optional<std::string> cause = child.process->Update()) {
    ReadOutput(child);
    child.output.End();
    RecordEnd(child.slot, child.verdict.empty() ? *cause : child.verdict + ", and " + *cause, child.output.Tail());
    Vacate(child, now);
    return false;
  }
  if (member != nullptr && member->state == State::kStuck) {
    if (child.verdict.empty()) Log(kServer, child.slot.name + " is stuck, and will be replaced");
    child.verdict = "got stuck";
    if (member->gone) child.kill_at = now;
  }
  if (member != nullptr && member->state != State::kServing) Vacate(child, now);
  const bool detached = member != nullptr && member->gone;
  if ((stopping_ || detached) && !std::exchange(child.terminated, true)) {
    // One whose stream has ended exits by itself, and a signal would hide the reason.
    if (!detached) child.process->Terminate();
    child.kill_at = std::min(child.kill_at, now + pool_->timing().stop);
  }
  if (child.kill_at <= now) {
    if (child.verdict.empty()) child.verdict = child.terminated ? "did not stop in time" : "did not attach in time";
    child.process->Kill();
    child.terminated = true;
    child.kill_at = trident::kNoDeadline;
  }
  return true;
}

void Supervisor::Vacate(Child& child, trident::Deadline now) {
  if (child.slot.child != &child) return;
  child.slot.child = nullptr;
  const WorkerTiming& timing = pool_->timing();
  milliseconds longest = timing.longest_pause;
  if (const Member* member = child.member.get()) {
    if (member->was_called) longest = timing.longest_pause_after_call;
    if (member->has_answered || now - child.started_at > timing.longest_pause) longest = {};
  }
  ScheduleStart(child.slot, longest, now);
}

void Supervisor::ScheduleStart(Slot& slot, milliseconds longest_pause, trident::Deadline now) const {
  slot.pause = std::min(std::max(slot.pause * 2, pool_->timing().first_pause), longest_pause);
  slot.start_at = now + slot.pause;
}

void Supervisor::RecordEnd(Slot& slot, const std::string& cause, const std::string& output) {
  slot.last_exit = cause;
  Log(kServer, slot.name + " of version " + std::to_string(spec_.version) + " " + cause);
  pool_->ExplainVacancy(slot.name + " " + cause);
  if (ready_ || !failure_.ok()) return;
  failure_ = absl::FailedPreconditionError("the program was not ready: " + slot.name + " " + cause + Quoting(output));
  changed_.notify_all();
}

Supervisor::Child* Supervisor::Awaited(const std::string& token) {
  const auto found = std::ranges::find_if(
      children_, [&](const Child& child) { return child.member == nullptr && IsSameSecret(child.token, token); });
  return found == children_.end() ? nullptr : &*found;
}

bool Supervisor::Expects(const std::string& token) {
  const std::lock_guard lock(mutex_);
  return Awaited(token) != nullptr;
}

absl::StatusOr<std::shared_ptr<trident::Store>> Supervisor::LendStore(const std::string& token) {
  const std::lock_guard lock(mutex_);
  Child* child = Awaited(token);
  if (child == nullptr || std::exchange(child->has_store, true)) {
    return absl::UnauthenticatedError("a process may reach its states once, before it attaches");
  }
  return spec_.store;
}

void Supervisor::Kill(const std::string& token, const std::string& verdict) {
  const std::lock_guard lock(mutex_);
  const auto child = std::ranges::find(children_, token, &Child::token);
  if (child == children_.end()) return;
  child->verdict = verdict;
  child->terminated = true;
  child->kill_at = trident::Clock::now();
  Wake();
}

absl::Status Supervisor::Admit(const std::string& token, const std::shared_ptr<Member>& member) {
  std::vector<std::string> functions;
  for (const v1::WorkerFunction& function : member->hello.functions()) functions.push_back(function.name());
  std::ranges::sort(functions);

  const std::lock_guard lock(mutex_);
  Child* child = Awaited(token);
  if (child == nullptr || child->terminated) return absl::UnavailableError("the process is being stopped");
  if (!functions_) functions_ = functions;
  if (functions != functions_) {
    child->verdict = "listed other functions than the program's first process";
    return absl::InvalidArgumentError("every process of a program must serve the same functions");
  }
  member->name = child->slot.name + " of deployment " + spec_.deployment;
  member->pid = member->hello.pid() != 0 ? member->hello.pid() : child->process->pid();
  // The door keeps this supervisor until the member has left.
  member->on_change = [this] { Wake(); };
  child->listening = nullptr;
  child->member = member;
  child->kill_at = trident::kNoDeadline;
  member->deployed = true;
  pool_->Join(*member);
  const auto attached = [](const Slot& slot) { return slot.child != nullptr && slot.child->member != nullptr; };
  ready_ = ready_ || std::ranges::all_of(slots_, attached);
  changed_.notify_all();
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> Supervisor::AwaitReady(trident::Deadline deadline,
                                                                const std::function<bool()>& cancelled) {
  std::unique_lock lock(mutex_);
  while (failure_.ok() && !ready_) {
    if (stopping_) return ShuttingDown();
    if (cancelled && cancelled()) return absl::CancelledError("the wait for the program was cancelled");
    const trident::Deadline now = trident::Clock::now();
    if (now >= deadline) {
      const auto late = std::ranges::find(children_, nullptr, &Child::member);
      return absl::DeadlineExceededError("the program did not attach to the server in time" +
                                         Quoting(late == children_.end() ? "" : late->output.Tail()));
    }
    changed_.wait_until(lock, std::min(deadline, now + kCancellationCheck));
  }
  if (!failure_.ok()) return failure_;
  return *functions_;
}

std::vector<v1::WorkerStatus> Supervisor::Describe() const {
  const std::lock_guard lock(mutex_);
  std::vector<v1::WorkerStatus> statuses;
  const auto add = [&](const Slot& slot, const Child* child) {
    v1::WorkerStatus& status = statuses.emplace_back();
    status.set_state(child == nullptr ? "waiting to restart" : "starting");
    if (child == nullptr && slot.starts == 0) status.set_state("starting");
    if (child != nullptr && child->member != nullptr) status = pool_->Describe(*child->member);
    if (child != nullptr) status.set_pid(child->process->pid());
    status.set_name(slot.name);
    status.set_restarts(std::max<uint64_t>(slot.starts, 1) - 1);
    status.set_last_exit(slot.last_exit);
  };
  for (const Slot& slot : slots_) add(slot, slot.child);
  for (const Child& child : children_) {
    if (child.slot.child != &child) add(child.slot, &child);
  }
  return statuses;
}

}  // namespace drpc
