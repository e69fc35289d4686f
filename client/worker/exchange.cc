#include "client/worker/exchange.h"

#include <thread>
#include <utility>

#include "client/worker/protocol.h"
#include "trident/error.h"
#include "trident/text/message.h"
#include "trident/text/queue_full.h"

namespace drpc::wire {

void Exchange::Run(const std::function<bool(v1::StateNotes&)>& read,
                   const std::function<bool(const v1::StateNotes&)>& write, const std::function<void()>& cancel,
                   const Handler& handle) {
  std::thread sender([&] { Send(write); });
  for (v1::StateNotes notes; read(notes);) {
    for (v1::StateNote& note : *notes.mutable_notes()) Receive(note, handle);
  }
  std::unique_lock lock(mutex_);
  ended_ = true;
  auto unanswered = std::exchange(unanswered_, {});
  lock.unlock();
  has_news_.notify_one();
  cancel();
  sender.join();
  for (auto& [id, answered] : unanswered) answered(lost_);
}

void Exchange::Send(const std::function<bool(const v1::StateNotes&)>& write) {
  while (true) {
    std::unique_lock lock(mutex_);
    has_news_.wait(lock, [this] { return ended_ || !unsent_.empty(); });
    if (ended_) return;
    std::vector<v1::StateNote> unsent = std::exchange(unsent_, {});
    lock.unlock();
    for (auto next = unsent.begin(); next != unsent.end();) {
      v1::StateNotes notes;
      for (size_t bytes = 0; next != unsent.end() && bytes < kWorkerMessageBytes; ++next) {
        bytes += next->ByteSizeLong();
        *notes.add_notes() = std::move(*next);
      }
      if (!write(notes)) return;
    }
  }
}

void Exchange::Receive(v1::StateNote& note, const Handler& handle) {
  if (!note.has_answer()) {
    try {
      handle(note);
    } catch (...) {
      Answer(note.id(), trident::CurrentFailure(""));
    }
    return;
  }
  std::unique_lock lock(mutex_);
  auto asked = unanswered_.extract(note.id());
  lock.unlock();
  if (asked.empty()) return;
  v1::StateAnswer& answer = *note.mutable_answer();
  if (answer.code() == 0) return asked.mapped()(std::move(answer));
  if (answer.queue_full()) return asked.mapped()(trident::QueueFull(answer.error()));
  asked.mapped()(absl::Status(static_cast<absl::StatusCode>(answer.code()), answer.error()));
}

void Exchange::Tell(v1::StateNote note) {
  std::unique_lock lock(mutex_);
  if (!ended_) unsent_.push_back(std::move(note));
  lock.unlock();
  has_news_.notify_one();
}

uint64_t Exchange::Ask(v1::StateNote note, Answered answered) {
  std::unique_lock lock(mutex_);
  if (ended_) {
    lock.unlock();
    answered(lost_);
    return 0;
  }
  const uint64_t id = ++last_id_;
  unanswered_.emplace(id, std::move(answered));
  unsent_.emplace_back(std::move(note)).set_id(id);
  lock.unlock();
  has_news_.notify_one();
  return id;
}

std::future<absl::StatusOr<v1::StateAnswer>> Exchange::AskLater(v1::StateNote note) {
  std::promise<absl::StatusOr<v1::StateAnswer>> promise;
  auto future = promise.get_future();
  Ask(std::move(note), [promise = std::move(promise)](auto answer) mutable { promise.set_value(std::move(answer)); });
  return future;
}

v1::StateAnswer Exchange::Ask(v1::StateNote note) {
  absl::StatusOr<v1::StateAnswer> answer = AskLater(std::move(note)).get();
  if (!answer.ok()) throw trident::Error(answer.status());
  return *std::move(answer);
}

void Exchange::Abandon(uint64_t id) {
  std::unique_lock lock(mutex_);
  const auto asked = unanswered_.extract(id);
  lock.unlock();
}

void Exchange::Answer(uint64_t id, v1::StateAnswer answer) {
  v1::StateNote note;
  note.set_id(id);
  *note.mutable_answer() = std::move(answer);
  Tell(std::move(note));
}

void Exchange::Answer(uint64_t id, const absl::Status& outcome) {
  v1::StateAnswer answer;
  answer.set_code(outcome.raw_code());
  answer.set_queue_full(trident::IsQueueFull(outcome));
  answer.set_error(std::string(outcome.message()));
  Answer(id, std::move(answer));
}

}  // namespace drpc::wire
