// Shares calls among workers: those of one program, or all that attach from outside.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "drpc-server/gateway/function.h"
#include "drpc-server/workers/member.h"
#include "drpc-server/workers/timing.h"
#include "drpc/v1/admin.pb.h"
#include "trident/engine.h"
#include "trident/metrics.h"

namespace drpc {

// Safe to share between threads. No call ends under its lock.
class Pool : public std::enable_shared_from_this<Pool> {
 public:
  // Calls wait for `timing.vacancy` while their function has no worker.
  Pool(trident::Engine& engine, const WorkerTiming& timing) : engine_(engine), timing_(timing) {}

  // The function keeps `pin`. `writes_state` stands until a worker serves it.
  std::shared_ptr<Function> Serve(const std::string& name, bool writes_state, std::shared_ptr<const void> pin);
  // Why there may be no worker, for the errors of calls that find none.
  void ExplainVacancy(std::string why);
  // Ends every stream, and fails the calls that wait or come later.
  void Close();

  std::vector<v1::WorkerStatus> Describe() const;
  v1::WorkerStatus Describe(const Member& member) const;
  // The sum of what its workers have reported, those that have gone too.
  trident::Report report() const;

  // The rest is for a worker's stream, from Join to Leave.
  void Join(Member& member);
  // Waits until there is something to send, and adds it to `message`. False after Leave.
  bool NextMessage(Member& member, v1::ToWorker& message);
  // Takes a message's replies, report and `draining`.
  void Receive(Member& member, v1::FromWorker& message);
  // Null unless the worker has this call, and it is not cancelled. It ends only in Receive or Leave.
  std::shared_ptr<const PoolCall> Find(const Member& member, uint64_t id) const;
  // Harmless after Leave.
  void SendNestedReply(Member& member, v1::WorkerReply&& reply);
  void Leave(Member& member);

  trident::Engine& engine() const { return engine_; }
  const WorkerTiming& timing() const { return timing_; }

 private:
  class PoolFunction;
  class Lock;
  using CallPointer = std::shared_ptr<PoolCall>;

  // While a dead worker's calls are repeated one at a time, `member` gets no others. So if one of them kills it too,
  // that call is known, and it harms no other.
  struct Quarantine {
    Member* member = nullptr;
    const PoolCall* on_trial = nullptr;
    uint64_t ticks = 0;
  };

  trident::Cancel Start(CallQueue& queue, trident::Call&& call, trident::Done&& done);
  void Cancel(const CallPointer& call, const absl::Status& why);
  void Tick();
  void TakeReport(const Member& member, const v1::Report& message);

  // All of these need the lock. Sharing, in pool.cc:
  const std::shared_ptr<CallQueue>& QueueOf(const std::string& name, bool writes_state);
  Seat* Choose(const CallQueue& queue, bool nested) const;
  void Place(CallPointer call, bool first);
  static void Hand(CallPointer call, Seat& seat);
  CallPointer Unseat(Member& member, uint64_t id);
  void HandOutWaiting(CallQueue& queue);
  void Fail(PoolCall& call, absl::Status why);
  static void Enqueue(CallPointer call, PoolCall::List& list, bool first);
  static CallPointer Dequeue(PoolCall& call);

  // Recovery, in pool_recovery.cc:
  void StartTicking();
  uint64_t Ticks(WorkerTiming::Duration duration) const;
  static bool IsSilent(const Member& member);
  std::optional<absl::Status> CheckVacancy(const CallQueue& queue) const;
  void Rebalance();
  void TrySuspects();
  void PlaceAgain(CallPointer call);
  void TakeBackUnsent(Member& member);
  void Retire(Member& member, Member::State state);
  void Examine(Member& member);
  static v1::WorkerStatus StatusOf(const Member& member);

  trident::Engine& engine_;
  const WorkerTiming timing_;

  // Guards all that follows.
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<CallQueue>> queues_;
  std::vector<Member*> members_;
  Quarantine quarantine_;
  trident::Report report_;
  std::string vacancy_cause_;
  uint64_t ticks_ = 0;
  bool ticking_ = false;
  bool closed_ = false;
  std::vector<std::pair<trident::Done, absl::Status>> failed_;
};

// Holds the lock, and then ends the calls that failed under it.
class Pool::Lock {
 public:
  explicit Lock(Pool& pool) : pool_(pool) { pool_.mutex_.lock(); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() {
    auto failed = std::exchange(pool_.failed_, {});
    pool_.mutex_.unlock();
    for (auto& [done, why] : failed) done(std::move(why));
  }

 private:
  Pool& pool_;
};

}  // namespace drpc
