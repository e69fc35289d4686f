// Either end of the stream of worker_state.proto.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "drpc/v1/worker_state.pb.h"

namespace drpc::wire {

// Notes leave in the order in which they were given, and giving one never blocks. Safe to share between threads.
class Exchange {
 public:
  using Answered = absl::AnyInvocable<void(absl::StatusOr<v1::StateAnswer>)>;
  // What it throws is the note's answer.
  using Handler = std::function<void(v1::StateNote&)>;

  // `lost` is the answer to all that is unanswered when the stream ends.
  explicit Exchange(absl::Status lost) : lost_(std::move(lost)) {}

  // Handles the other end's notes, one at a time on this thread, until the stream has ended.
  template <typename Stream, typename Context>
  void Run(Stream& stream, Context& context, const Handler& handle) {
    Run([&](v1::StateNotes& notes) { return stream.Read(&notes); },
        [&](const v1::StateNotes& notes) { return stream.Write(notes); }, [&] { context.TryCancel(); }, handle);
  }

  void Tell(v1::StateNote note);
  // `answered` comes on Run's thread, or on this one if the stream has ended. Returns the note's id.
  uint64_t Ask(v1::StateNote note, Answered answered);
  std::future<absl::StatusOr<v1::StateAnswer>> AskLater(v1::StateNote note);
  // Waits for the answer, so it is not for Run's thread. Throws trident::Error.
  v1::StateAnswer Ask(v1::StateNote note);
  // The answer is no longer wanted, though it may be arriving just now.
  void Abandon(uint64_t id);

  void Answer(uint64_t id, v1::StateAnswer answer);
  void Answer(uint64_t id, const absl::Status& outcome);

 private:
  void Run(const std::function<bool(v1::StateNotes&)>& read, const std::function<bool(const v1::StateNotes&)>& write,
           const std::function<void()>& cancel, const Handler& handle);
  void Send(const std::function<bool(const v1::StateNotes&)>& write);
  void Receive(v1::StateNote& note, const Handler& handle);

  const absl::Status lost_;

  std::mutex mutex_;  // Guards all that follows.
  std::condition_variable has_news_;
  std::vector<v1::StateNote> unsent_;
  std::map<uint64_t, Answered> unanswered_;
  uint64_t last_id_ = 0;
  bool ended_ = false;
};

}  // namespace drpc::wire
