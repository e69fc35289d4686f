// How streams run, and how they are looked after.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "trident/call.h"
#include "trident/sink.h"
#include "trident/table.h"

namespace trident {

enum class Guarantee : uint8_t { kExactlyOnce, kAtLeastOnce, kNone };

struct OnError {
  enum class Then : uint8_t { kSuspend, kSkip, kFail };

  // Further attempts at a batch. Each waits twice as long as the one before, up to a minute. By default 3 in a stream,
  // but none in a job, or before rows are skipped; and a stream waits out what is UNAVAILABLE.
  std::optional<size_t> retries;
  std::chrono::milliseconds first_wait{100};
  // kSkip sets aside the rows that fail, and goes on. A failure that is no row's fault still suspends.
  Then then = Then::kSuspend;
  // With kSkip, one more row than this fails the stream.
  std::optional<uint64_t> skip_limit;
  // Takes the skipped rows, as `time`, `place`, `row` and `cause`. By default OpenOptions::dead_letters says where.
  std::optional<SinkSpec> dead_letters;
};

struct StreamOptions {
  Guarantee guarantee = Guarantee::kExactlyOnce;
  OnError on_error;
  // The most rows in a batch. By default 65,536 for a stream, and the whole input for a job's step.
  std::optional<size_t> max_rows;
  // How long rows may wait for a batch to fill.
  std::chrono::milliseconds max_wait{0};
};

// Counts what has been committed, for as long as the stream's position is kept.
struct StreamCounts {
  uint64_t batches = 0;
  uint64_t read = 0;
  // Rows that reached a sink or a state.
  uint64_t written = 0;
  uint64_t filtered = 0;
  uint64_t skipped = 0;
  uint64_t late = 0;
};

struct StreamStatus {
  enum class State : uint8_t { kStopped, kRunning, kRetrying, kSuspended, kFailed, kEnded, kStandby };

  State state = State::kStopped;
  // Why it is retrying, suspended, failed or standing by.
  absl::Status cause;
  StreamCounts counts;
  // Epoch milliseconds.
  std::optional<int64_t> last_commit;
  std::optional<int64_t> watermark;
  // As in SourceProgress.
  uint64_t done = 0;
  uint64_t total = 0;
  std::optional<uint64_t> lag;
  // Those that this server reads, if it divides the source with others.
  std::optional<std::vector<size_t>> partitions;
};

struct RunnerOptions {
  // Serves `call` steps, and must outlive the runner. Without one they reach the topology's own functions.
  Dispatcher* dispatcher = nullptr;
  // For a caller who is waiting: a failure that is not skipped ends the stream at once, and is not logged.
  bool no_retries = false;

  // For the steps of jobs. The name under which the position is stored, by default the stream's own.
  std::string record;
  size_t partition = 0;
  size_t partitions = 1;
  // For SinkContext::run: a step with partitions needs one.
  std::string run;
  // The rows that all partitions have skipped, earlier runs included, for a limit that they share.
  std::shared_ptr<std::atomic<uint64_t>> skipped;
};

// Runs one stream on a thread of its own, from its stored position. Only one runner of a stream may be started at a
// time on a store of one process. Safe to share between threads.
class StreamRunner {
 public:
  // Stops it.
  virtual ~StreamRunner() = default;

  virtual const std::string& name() const = 0;
  virtual const Schema& schema() const = 0;
  // The type of its source, such as "push".
  virtual const std::string& source_type() const = 0;
  virtual bool finite() const = 0;
  // Whether its position and all the states that it writes are in a shared store.
  virtual bool shared() const = 0;
  virtual StreamStatus status() const = 0;

  // Does nothing if it is running, and otherwise goes on from the last commit.
  virtual void Start() = 0;
  // Returns once nothing is under way. Pushes that are waiting get a moment to commit; any other batch is dropped.
  virtual void Stop() = 0;
  // Waits until it has ended or stopped, or is suspended or failed, and returns the cause of those two. Gives up, with
  // CANCELLED, once `abandoned` says so.
  virtual absl::Status Await(const std::function<bool()>& abandoned = nullptr) = 0;
  // The same, but returns too once all rows that have arrived, and all windows that the clock has closed, are
  // committed.
  virtual absl::Status Settle() = 0;

  // For a push source: the rows, which have its schema, go into one batch. `done` comes on any thread, once they are on
  // disk and visible to calls, or have been refused. Rows whose `id` has been committed within a day are passed over.
  // Pushes wait for a runner that has not been started yet; one that has been stopped refuses them as UNAVAILABLE.
  virtual void Push(Table rows, std::string id, std::function<void(absl::Status)> done) = 0;
};

}  // namespace trident
