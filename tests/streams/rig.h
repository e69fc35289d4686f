// A machine for streams to run on: a disk and sinks that can crash, a clock moved by hand, and a process to restart.
#pragma once

#include <condition_variable>
#include <future>
#include <map>
#include <mutex>
#include <random>

#include "tests/trident/support.h"

namespace trident::testing {

using Lines = std::vector<std::string>;
using State = StreamStatus::State;

class Gate {
 public:
  void Set(bool open);
  // Waits while it is closed.
  void Pass();
  void AwaitArrival();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool open_ = true;
  size_t waiting_ = 0;
};

enum class Fault : uint8_t {
  kCrash,       // Nothing more happens, anywhere.
  kCrashAfter,  // The same, but the act that was under way took effect.
  kFailedSync,  // A write is refused, though it reached the disk.
  kFullDisk,
  kSinkDown,  // One act of a sink fails.
};

// What outlives a process.
struct Machine {
  // What a sink has, as JSON rows. The length of `lines` after each batch is in `ends`, by the batch's id.
  struct Outside {
    Lines lines;
    size_t synced = 0;
    std::map<uint64_t, size_t> ends;
  };

  std::unique_ptr<Storage> OpenStorage();
  SinkSpec Sink(const std::string& name, Delivery delivery);
  Lines Written(const std::string& name);
  // The fault comes at the act that is this many ahead.
  void Arm(Fault next, int acts);
  // Does `act`, unless a fault comes first.
  void Act(bool on_disk, const std::function<void()>& act);
  // Loses some of what has not been synced. Returns whether the fault had come.
  bool Reboot(std::mt19937& random);

  Engine* engine = &Engine::Default();
  StoreOptions options{.open_storage = [this] { return OpenStorage(); }};
  std::atomic<int64_t> now = 1'000'000;
  Gate disk_gate;
  // If set, it begins each sync of a sink, and may throw.
  std::function<void(Outside&)> on_sync;
  std::atomic<int> writes = 0;

  std::mutex mutex;  // Guards all below.
  std::shared_ptr<const std::map<std::string, std::string, std::less<>>> disk =
      std::make_shared<decltype(disk)::element_type>();
  std::map<std::string, Outside> outside;
  std::string log;
  Fault fault = Fault::kCrash;
  int fuse = -1;
  bool struck = false;
};

// An open topology, with a runner for each stream that is asked for. It throws Error if it is refused.
class Process {
 public:
  Process(Machine& machine, const Topology& topology, std::shared_ptr<Store> shared = nullptr);

  StreamRunner& Runner(const std::string& name = "s");
  StreamRunner& Start(const std::string& name = "s");
  // Starts it, and gives the outcome of Await.
  std::string Run(const std::string& name = "s");
  // `rows` is JSON.
  std::future<absl::Status> Send(std::string_view rows, std::string id = "", const std::string& name = "s");
  std::string Push(std::string_view rows, std::string id = "", const std::string& name = "s");
  std::string Call(std::string_view function, std::string_view args = "") const;
  Lines Rows(std::string_view function, std::string_view args = "") const;

  std::shared_ptr<Store> store;
  std::shared_ptr<CompiledTopology> compiled;

 private:
  std::map<std::string, std::unique_ptr<StreamRunner>> runners_;
};

Topology Yaml(const std::string& text);
// Why the machine would not open it; empty if it would.
std::string RefusalOn(Machine& machine, const std::string& yaml);
Lines Sorted(Lines lines);
// From `least` to `most`.
int64_t Draw(std::mt19937& random, int64_t least, int64_t most);
// Gives the same numbers on each run.
std::mt19937 Seeded(size_t seed);

}  // namespace trident::testing
