// Keeps the processes of one program running.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "drpc-server/programs/descriptor.h"
#include "drpc-server/programs/output.h"
#include "drpc-server/programs/process.h"
#include "drpc-server/programs/program.h"
#include "drpc-server/programs/program_streams.h"
#include "drpc-server/workers/pool.h"

namespace drpc {

// Safe to share between threads.
class Supervisor {
 public:
  // Where its processes attach.
  class Door {
   public:
    // A gRPC target.
    virtual const std::string& address() const = 0;
    // New connections are sure to be served only while what this returns is kept.
    virtual std::shared_ptr<void> Listen() = 0;

   protected:
    ~Door() = default;
  };

  Supervisor(ProgramSpec spec, std::shared_ptr<Pool> pool);

  // Starts and restarts processes. Returns after Stop, once they have all ended.
  void Run(Door& door);
  // Takes no lock.
  void Stop();
  bool finished() const { return finished_; }

  // Whether `token` is that of a process that has yet to attach.
  bool Expects(const std::string& token);
  // Gives that process the store, once.
  absl::StatusOr<std::shared_ptr<trident::Store>> LendStore(const std::string& token);
  // Lets that process join the pool.
  absl::Status Admit(const std::string& token, const std::shared_ptr<Member>& member);
  // Does not wait. `verdict` says what the process did.
  void Kill(const std::string& token, const std::string& verdict);

  // As Program's.
  absl::StatusOr<std::vector<std::string>> AwaitReady(trident::Deadline deadline,
                                                      const std::function<bool()>& cancelled);
  std::vector<v1::WorkerStatus> Describe() const;

  const std::shared_ptr<Pool>& pool() const { return pool_; }
  ProgramStreams& streams() const { return *streams_; }

 private:
  struct Child;

  // One of the program's `workers`.
  struct Slot {
    std::string name;
    size_t number = 0;
    // Null while it waits for `start_at`. A process that is on its way out gives up its slot at once.
    Child* child = nullptr;
    trident::Deadline start_at;
    WorkerTiming::Duration pause{};
    uint64_t starts = 0;
    std::string last_exit;
  };

  struct Child {
    Slot& slot;
    std::string token;
    std::unique_ptr<Process> process;
    Output output;
    trident::Deadline started_at;
    // The first gives way to the second when it attaches.
    std::shared_ptr<void> listening;
    std::shared_ptr<Member> member;
    trident::Deadline kill_at;
    bool terminated = false;
    // Why the server gave up on it, if it did.
    std::string verdict;
    bool output_ended = false;
    bool has_store = false;
  };

  void Wake() const;
  void Wait(trident::Deadline until);

  // All of these need `mutex_`.
  void Start(Slot& slot, Door& door, trident::Deadline now);
  static size_t ReadOutput(Child& child);
  bool Tend(Child& child, trident::Deadline now);
  void Vacate(Child& child, trident::Deadline now);
  void ScheduleStart(Slot& slot, WorkerTiming::Duration longest_pause, trident::Deadline now) const;
  void RecordEnd(Slot& slot, const std::string& cause, const std::string& output);
  Child* Awaited(const std::string& token);
  void Log(const std::string& source, std::string_view line);

  ProgramSpec spec_;
  const std::shared_ptr<Pool> pool_;
  const std::shared_ptr<ProgramStreams> streams_;
  const Descriptor wake_;
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> finished_ = false;

  // Guards all that follows, which only Run adds to or takes from.
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Slot> slots_;
  std::list<Child> children_;
  // Sorted. The first process to attach sets them.
  std::optional<std::vector<std::string>> functions_;
  bool ready_ = false;
  // The first, if it came before the program was ready.
  absl::Status failure_;
  // Sources and lines, which are logged without the lock.
  std::vector<std::pair<std::string, std::string>> unlogged_;
};

}  // namespace drpc
