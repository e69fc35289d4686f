// One stream between its opening and its closing: it takes batches from the source, runs them and commits them.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "trident/error.h"
#include "trident/execution/run_pool.h"
#include "trident/execution/stream_batch.h"
#include "trident/state/store.h"
#include "trident/state/turn.h"
#include "trident/streams/bad_rows.h"
#include "trident/streams/outputs.h"
#include "trident/streams/push.h"
#include "trident/streams/record.h"
#include "trident/streams/runner.h"

namespace trident {

// What a pipeline's owner lends it.
struct Surroundings {
  const StreamPlan& plan;
  const Host& host;
  RunnerOptions options;
  PushQueue& pushes;
  SourceProgress& progress;
  std::function<void()> wake;
  // Asked to stop once waiting pushes are done, and to stop now.
  std::function<bool()> stopping;
  std::function<bool()> halting;
  // Gets the means to stop each run.
  std::function<void(Cancel)> started;
  // On any thread, once a commit is on disk.
  std::function<void(const StreamCounts&, int64_t time, std::optional<int64_t> watermark)> committed;
};

inline std::string RecordName(const StreamPlan& plan, const RunnerOptions& options) {
  if (plan.kind == StreamPlan::Kind::kTable) return "(table) " + plan.name;
  return options.record.empty() ? plan.name : options.record;
}

// By default in the newest snapshot.
std::optional<StreamRecord> StoredRecord(const StreamPlan& plan, const Host& host, const RunnerOptions& options,
                                         const std::shared_ptr<const Snapshot>& snapshot = nullptr);

// A commit was applied but did not reach the disk, so a local store takes no more.
struct CommitLost : Error {
  using Error::Error;
};

// A batch runs while those before it go to disk. For one thread; it fails by throwing unless it returns a status.
class Pipeline {
 public:
  // A batch, from when it leaves the source until it has committed or is given up.
  struct Work : StreamRecord::Intent {
    std::unique_ptr<SourceBatch> rows;
    bool backlog = false;
    // Whether the record has it as its intent, and whether a sink may have committed it.
    bool intended = false;
    bool exposed = false;
  };

  // Opens the source and the sinks where the record says.
  explicit Pipeline(const Surroundings& surroundings);
  // Waits for its commits.
  ~Pipeline();

  // None if there is nothing to do before ask_at(), or if the input has ended().
  std::optional<Work> Next();
  int64_t ask_at() const { return std::min({ask_at_, wake_at_, check_at_}); }
  bool ended() const { return ended_; }
  // Whether batches that it had run have been lost before their commit, so that it must be opened again.
  bool spoiled() const { return !spoiled_.ok(); }

  absl::Status Try(Work& work);
  // Runs it without the rows that fail, which become dead letters.
  absl::Status TrySkipping(Work& work);
  void GiveUp(Work& work, const absl::Status& why);

  // Waits until all commits are on disk.
  void Drain();
  // Once the input has ended.
  void Finish();

 private:
  std::string name() const { return RecordName(plan_, around_.options); }
  // Whether it is a stream, or a partition of one, that passes from server to server.
  bool takes_turns() const { return sharing_ == Sharing::kOne || sharing_ == Sharing::kPartitions; }
  std::string ReplicaName() const;
  void OpenOutputs();
  bool Lingers(int64_t now, size_t max_rows);
  uint64_t SkipsLeft() const;
  absl::Status Run(Work& work, SourceBatch* rows, std::vector<BadRow> bad, bool trial);
  absl::Status RunWithout(Work& work, HeldBatch& held, Skips skips);
  void Commit(Work& work, StreamBatch& batch, Transaction& transaction);
  bool MayHold(const Work& work, const StreamBatch& batch, const Transaction& transaction) const;
  void SyncOutputs();
  void CommitHeld();
  void Intend(Work& work);
  void Track(Store::Ticket ticket, size_t bytes, std::function<void(const absl::Status&)> done);
  void AwaitRoom();
  void AwaitInFlight(size_t most_bytes);
  std::function<void(const absl::Status&)> EndOf(Work& work) const;

  // Tells what is this server's own in a shared record. Empty where nothing is.
  std::string ServerTag() const;
  std::vector<Value> Read(size_t state, std::span<const std::string> names) const;
  void Adopt(Value stored);
  // Throws Conflict if its record in a shared store has changed.
  void CheckRecord();
  // The same, having taken the turn to write, unless it has that.
  void Secure(std::optional<Turn>& turn);
  void CheckUnseen(std::span<const std::string> ids) const;
  // `seen` is as in PushQueue::Seen.
  Changes IdChanges(std::span<const std::string> ids, const Value& seen, int64_t now) const;
  trident::Commit CommitOf(const Value& record) const;
  // Changes the record outside a batch, and waits for the disk.
  void Save(const std::function<void(StreamRecord&)>& change, std::vector<Changes> with = {});

  const Surroundings& around_;
  const StreamPlan& plan_;
  const Host& host_;
  Store& store_;
  const Sharing sharing_;
  const std::string server_tag_;
  const std::string key_;
  StreamRecord record_;
  // As it last read or wrote it.
  Value stored_;
  // Whether the batch that is committing has the turn.
  bool in_turn_ = false;
  SourceContext context_;
  std::unique_ptr<StreamSource> source_;
  std::optional<Outputs> outputs_;

  // Whether `record_` has batches that wait to share their sinks' sync, and until when further ones may.
  bool held_ = false;
  std::chrono::steady_clock::time_point hold_until_;
  absl::Status spoiled_;
  bool ended_ = false;
  bool caught_up_ = false;
  int64_t ask_at_ = kNever;
  int64_t wake_at_ = kNever;
  int64_t check_at_ = kNever;
  int64_t idle_since_;
  std::optional<int64_t> waiting_since_;
  Store::Ticket last_ticket_ = 0;

  std::mutex mutex_;  // Guards the commits that are not yet on disk.
  std::condition_variable landed_;

  size_t bytes_in_flight_ = 0;
  absl::Status lost_;
};

}  // namespace trident
