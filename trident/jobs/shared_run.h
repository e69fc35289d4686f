// What servers that share a store know together of one run of a job. Everything here throws Error.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trident/jobs/history.h"
#include "trident/jobs/job_plan.h"
#include "trident/state/shared/records.h"

namespace trident {

// Each server that takes part has a run of its own, whose RunRecord::shared_token names this one. A job has one head
// record for each set of arguments, which says which run is the latest; the run's other records have its token in their
// names. They are in the topology's first shared store, but a slice's position is in the store that it writes.
// Safe to share between threads.
class SharedRun {
 public:
  struct Start {
    // As in JobRequest.
    std::string id;
    bool again = false;
    // The time that has come, for a start by the schedule.
    std::optional<int64_t> scheduled;
    // The token of the run that this server has left unfinished.
    std::string unfinished;
  };

  enum class Stage : uint8_t { kUnderWay, kCompleted, kCancelled };

  // Null unless the topology has a state in a store that `history`'s shares. `key` names the head.
  static std::unique_ptr<SharedRun> Open(const History& history, const Blueprint& blueprint, std::string key,
                                         std::string token);
  // The same on every server, unless the job is not to be shared. Callers must take turns.
  static std::string KeyOf(const History& history, const JobPlan& job);

  // Takes part in the latest run, or begins the next, and returns its token. None if the schedule's time has been dealt
  // with. Refuses what a single server would.
  std::optional<std::string> Join(const JobPlan& job, const Start& start);

  // Whoever asks is working on it, so one that has failed or been suspended elsewhere counts as running again.
  Stage Attend();
  // Changes nothing if it is over. Completing it drops its slices' positions.
  void Settle(RunState state);
  void NoteFilled(const std::vector<std::string>& states);

  // The name of one of its records. Those of an `attempt` other than 0 are for the steps of `on_failure`.
  std::string NameOf(std::string_view what, uint64_t attempt) const;
  // Stores `value` unless there is one, and returns the one that is there.
  Value Agree(const std::string& name, const Value& value, SharedRecords* in = nullptr);
  SharedRecords& records() { return *stores_.front().records; }
  SharedRecords& records(const SharedStore& store);

 private:
  struct Head;
  struct Kept {
    std::shared_ptr<const SharedStore> store;
    std::unique_ptr<SharedRecords> records;
  };

  SharedRun(const History& history, std::string key, std::string token)
      : history_(history), key_(std::move(key)), token_(std::move(token)) {}

  // `change` may be called again. It returns whether it has changed anything.
  Head Update(const std::function<bool(Head&)>& change);
  // A run cannot go on once a state has been dropped that its completed slices went into.
  bool CancelIfEmptied(Head& head);
  // Servers that are asked together would otherwise each have a run, and count the same rows.
  void RefuseOtherArguments(const JobPlan& job, const std::string& start);
  void RefuseIfFilled(const JobPlan& job, const Head& head) const;
  void Sweep(const std::string& prefix);

  const History& history_;
  std::string key_;
  std::string token_;
  std::vector<Kept> stores_;
  std::vector<StateSpec> states_;
};

}  // namespace trident
