// What a store keeps of jobs: a record for each run, beside those of its steps. Everything here throws Error.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trident/error.h"
#include "trident/jobs.h"
#include "trident/state/open_states.h"
#include "trident/streams/record.h"

namespace trident {

Value ValueOf(const StepStatus& step);
StepStatus StepStatusOf(ValueView value);

// The refusal to run a job again into a state that it has filled.
Error AlreadyFilled(const std::string& job, const std::string& state);

struct RunRecord {
  static RunRecord FromValue(ValueView value);
  Value ToValue() const;

  // Its steps' records are gone.
  bool over() const { return status.state == RunState::kCompleted || status.state == RunState::kCancelled; }
  // The name under which a step or partition stores its position.
  std::string RecordOf(const std::string& slice) const;
  std::string SinkRun(const std::string& step) const { return token + " " + step; }
  // What ends the names of its states of open windows.
  std::string LaneSuffix() const;

  JobStatus status;
  // As in the request.
  Arguments given;
  std::string working_folder;
  // Random, for SinkContext::run.
  std::string token;
  // No other unfinished run of the job has this number. It names the states of open windows, of which there are
  // therefore few however many runs there have been.
  uint64_t lane = 0;
  // What each step that has begun reads and writes.
  std::map<std::string, std::string> ends;
  // The SharedRun that it takes part in; empty if there is none.
  std::string shared_key;
  std::string shared_token;
};

// Safe to share between threads. A change is applied at once, and Sync waits for the disk.
class History {
 public:
  using Records = std::vector<std::pair<std::string, Value>>;

  explicit History(std::shared_ptr<Store> store);

  Store& store() const { return *store_; }
  const std::shared_ptr<Store>& owned_store() const { return store_; }

  std::vector<RunRecord> Load() const;
  // With a run that is over, its steps' records go, and a note stays of the durable states that they filled.
  Store::Ticket Save(const RunRecord& run, Commit with = {}) const;
  void Forget(const RunRecord& run) const;
  void Sync(Store::Ticket ticket) const;

  std::optional<StreamRecord> StepRecord(const RunRecord& run, const std::string& slice) const;
  // The same at one moment, for a position that is kept in this way; null if there is none.
  Value StepValue(const Snapshot& moment, const RunRecord& run, const std::string& slice, Keeping keeping) const;
  Changes WriteStep(const RunRecord& run, const std::string& slice, Keeping keeping, Value value) const;
  void DropStepRecord(const RunRecord& run, const std::string& slice) const;
  // The states that earlier runs of the same job and arguments have filled, and that are not empty.
  std::vector<std::string> Filled(const JobStatus& run) const;
  bool HasEntries(const StateSpec& spec) const;

  // Keeps the skipped rows of a step or partition, and logs them.
  SinkSpec SkippedSink(uint64_t run, const std::string& slice, const JobPlan& job) const;
  std::vector<SkippedRow> Skipped(const JobStatus& run) const;

  // The store's durable records.
  Value Read(const std::string& name) const;
  void ForEach(const std::string& prefix, const std::function<void(std::string_view, ValueView)>& visit) const;
  Changes Write(const Records& records) const;

 private:
  enum Kept : uint8_t { kDurable, kMemory, kSkipped };

  Value Read(const Snapshot& moment, Kept kept, const std::string& name) const;
  Changes Write(Kept kept, const Records& records) const;
  void Retire(const RunRecord& run, Commit& commit) const;

  std::shared_ptr<Store> store_;
  OpenStates states_;
};

}  // namespace trident
