// Runs a program's streams in one of its processes at a time.
#pragma once

#include <functional>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "client/streams/streams.h"
#include "client/worker/exchange.h"
#include "drpc-server/workers/timing.h"
#include "trident/engine.h"

namespace drpc {

// They are with the process that offered them first, for as long as it lives. Safe to share between threads.
class ProgramStreams final : public Streams, public std::enable_shared_from_this<ProgramStreams> {
 public:
  ProgramStreams(trident::Engine& engine, const WorkerTiming& timing) : engine_(engine), timing_(timing) {}

  void Start(const std::function<bool()>& abandoned) override;
  // Kills a process that takes too long.
  void Stop() override;
  // While there is no process, a push waits as a call does. One whose process dies is UNKNOWN.
  void Push(const v1::PushRequest& request, Pushed done) override;
  std::vector<v1::StreamStatus> Describe() const override;

  // What to make a process's Exchange with.
  static absl::Status Died();
  void Join(std::shared_ptr<wire::Exchange> process, const v1::StreamList& streams, std::function<void()> kill);
  // Once the process can commit no more. Harmless if it has not joined.
  void Leave(const std::shared_ptr<wire::Exchange>& process);
  // A process has attached, so if none has joined there are no streams.
  void OnAttached();
  bool any() const;

 private:
  enum class Phase : uint8_t { kNew, kStarted, kStopped };

  struct Process {
    std::shared_ptr<wire::Exchange> exchange;
    std::function<void()> kill;
  };
  struct Waiting {
    v1::PushRequest request;
    Pushed done;
    trident::Deadline until;
  };

  // Needs `mutex_`, and a process.
  std::future<absl::StatusOr<v1::StateAnswer>> Order(v1::Done* (v1::StateNote::*kind)()) const;
  void Offer(const v1::PushRequest& request, Pushed done, trident::Deadline until);
  void OfferWaiting();

  trident::Engine& engine_;
  const WorkerTiming timing_;

  mutable std::mutex mutex_;  // Guards all that follows.
  Phase phase_ = Phase::kNew;
  std::list<Process> processes_;
  bool attached_ = false;
  mutable v1::StreamList last_seen_;
  std::vector<Waiting> waiting_;
  bool timing_waiters_ = false;
};

}  // namespace drpc
