#include "drpc-server/programs/program_streams.h"

#include <chrono>
#include <utility>

#include "trident/text.h"

namespace drpc {
namespace {

constexpr std::chrono::milliseconds kAbandonCheck(50);
// Pushes that wait for a process are looked at this often.
constexpr std::chrono::milliseconds kVacancyCheck(250);
// A process that takes longer is shown as it was last seen.
constexpr std::chrono::seconds kDescribeTime(2);
// A stream has about this long to commit the pushes that it has.
constexpr std::chrono::seconds kPushGrace(5);

}  // namespace

// Not UNAVAILABLE, which says that a push is safe to send again.
absl::Status ProgramStreams::Died() {
  return absl::UnknownError(
      "the stream's process died, and the rows may or may not have been committed; pushing them "
      "again is harmless if they had an id");
}

std::future<absl::StatusOr<v1::StateAnswer>> ProgramStreams::Order(v1::Done* (v1::StateNote::*kind)()) const {
  v1::StateNote note;
  (note.*kind)();
  return processes_.front().exchange->AskLater(std::move(note));
}

void ProgramStreams::Start(const std::function<bool()>& abandoned) {
  std::unique_lock lock(mutex_);
  phase_ = Phase::kStarted;
  if (processes_.empty()) return;
  const auto started = Order(&v1::StateNote::mutable_start_streams);
  lock.unlock();
  while (started.wait_for(kAbandonCheck) != std::future_status::ready && !(abandoned && abandoned())) {
  }
}

void ProgramStreams::Stop() {
  std::unique_lock lock(mutex_);
  phase_ = Phase::kStopped;
  if (processes_.empty()) return;
  const auto stopped = Order(&v1::StateNote::mutable_stop_streams);
  const std::function<void()> kill = processes_.front().kill;
  lock.unlock();
  if (stopped.wait_for(kPushGrace + timing_.stop) != std::future_status::ready) kill();
  stopped.wait();
}

void ProgramStreams::Push(const v1::PushRequest& request, Pushed done) {
  Offer(request, std::move(done), trident::Clock::now() + timing_.vacancy);
}

void ProgramStreams::Offer(const v1::PushRequest& request, Pushed done, trident::Deadline until) {
  const std::string subject = "stream " + trident::Quote(request.stream());
  absl::Status refusal;
  std::shared_ptr<wire::Exchange> process;
  if (const std::lock_guard lock(mutex_); attached_ && last_seen_.streams().empty()) {
    refusal = absl::NotFoundError("no " + subject + "; the program has none");
  } else if (phase_ == Phase::kStopped) {
    refusal = absl::UnavailableError(subject + " is stopped");
  } else if (!processes_.empty()) {
    process = processes_.front().exchange;
  } else if (trident::Clock::now() >= until) {
    refusal = absl::UnavailableError(subject + " has no process to run in");
  } else {
    waiting_.push_back({request, std::move(done), until});
    if (std::exchange(timing_waiters_, true)) return;
    engine_.At(trident::Clock::now() + kVacancyCheck, [self = shared_from_this()] {
      {
        const std::lock_guard checking(self->mutex_);
        self->timing_waiters_ = false;
      }
      self->OfferWaiting();
    });
    return;
  }
  if (process == nullptr) return done(refusal);
  v1::StateNote note;
  *note.mutable_push() = request;
  process->Ask(std::move(note), [done = std::move(done)](const absl::StatusOr<v1::StateAnswer>& answer) {
    done(answer.ok() ? absl::StatusOr<size_t>(answer->rows()) : answer.status());
  });
}

void ProgramStreams::OfferWaiting() {
  std::unique_lock lock(mutex_);
  std::vector<Waiting> waiting = std::exchange(waiting_, {});
  lock.unlock();
  for (Waiting& push : waiting) Offer(push.request, std::move(push.done), push.until);
}

std::vector<v1::StreamStatus> ProgramStreams::Describe() const {
  std::unique_lock lock(mutex_);
  absl::StatusOr<v1::StateAnswer> answer = Died();
  if (!processes_.empty()) {
    auto described = Order(&v1::StateNote::mutable_describe_streams);
    lock.unlock();
    if (described.wait_for(kDescribeTime) == std::future_status::ready) answer = described.get();
    lock.lock();
  }
  if (answer.ok()) last_seen_ = answer->streams();
  std::vector<v1::StreamStatus> streams(last_seen_.streams().begin(), last_seen_.streams().end());
  for (v1::StreamStatus& stream : streams) {
    if (answer.ok()) break;
    stream.set_state(phase_ == Phase::kStarted ? "retrying" : "stopped");
    stream.set_cause("no process of the program answers");
  }
  return streams;
}

void ProgramStreams::Join(std::shared_ptr<wire::Exchange> process, const v1::StreamList& streams,
                          std::function<void()> kill) {
  {
    const std::lock_guard lock(mutex_);
    processes_.push_back({std::move(process), std::move(kill)});
    if (processes_.size() != 1) return;
    last_seen_ = streams;
    if (phase_ == Phase::kStarted) Order(&v1::StateNote::mutable_start_streams);
  }
  OfferWaiting();
}

void ProgramStreams::Leave(const std::shared_ptr<wire::Exchange>& process) {
  const std::lock_guard lock(mutex_);
  const bool had_them = !processes_.empty() && processes_.front().exchange == process;
  processes_.remove_if([&](const Process& known) { return known.exchange == process; });
  if (had_them && !processes_.empty() && phase_ == Phase::kStarted) Order(&v1::StateNote::mutable_start_streams);
}

void ProgramStreams::OnAttached() {
  const std::lock_guard lock(mutex_);
  attached_ = true;
}

bool ProgramStreams::any() const {
  const std::lock_guard lock(mutex_);
  return !last_seen_.streams().empty();
}

}  // namespace drpc
