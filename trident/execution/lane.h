#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <vector>

#include "trident/call.h"
#include "trident/metrics/tally.h"
#include "trident/plan/program.h"

namespace trident {

// Whose thread a lane is on, which decides when it must give way.
enum class Place : uint8_t {
  kInline,  // One that serves other calls: only a small budget of work.
  kPool,    // The engine's: a slice of time.
  kCaller,  // One that waits for this call anyway.
};

enum class Halt : uint8_t { kEnded, kYield, kWaiting, kFork };

// Rows that a step has made and that its children have yet to see.
struct Produced {
  NodeId node = 0;
  Chunk made;
  // Each row's place in `parent`, or null if that is its own.
  const uint32_t* origins = nullptr;
  const Chunk* parent = nullptr;
  const Edge* edge = nullptr;
};

// Wakes a waiting lane. Safe from any thread at any time, even after the run has ended.
using Waker = std::function<void()>;

// One strand of a run's work: it pushes chunks through a pipeline, depth first. Its whole position is in this object,
// so it can stop between any two steps and go on in another thread.
class Lane {
 public:
  Lane(Run& run, size_t index);
  ~Lane();

  Run& run() const { return run_; }
  // 0 for the run's first lane, which does all that is not spread.
  size_t index() const { return index_; }
  // Rows of a lower number come earlier in the batch.
  uint32_t morsel() const { return morsel_; }
  // Whether all earlier morsels had ended when this one began.
  bool has_turn() const { return has_turn_; }
  Waker waker();

 private:
  friend class Run;
  struct Stage;
  enum class Sleep : uint8_t { kAwake, kParked, kWoken };

  // Frees its steps for good.
  void Dismantle();
  void Enter(Place place);
  // Before it gives up its thread, or another lane goes on.
  void Leave(Halt halt);
  // From here on, time and failures are this step's.
  void At(NodeId node) {
    if (node != at_) tally_.Lap(at_);
    at_ = node;
  }
  // Whether it may do this much more work where it is. A step's work is about its number of rows.
  bool Spend(size_t work);

  // Starts on rows `first` to `end` of `rows`.
  void Open(const Produced& rows, size_t first, size_t end);
  // Works until they are used up. kFork asks for `spread_` to be shared out in `spread_rows_` at a time.
  Halt Drain();

  Stage& StageOf(NodeId node);
  bool Feed(Stage& parent);
  Halt Produce(Stage& stage);
  size_t WorkOf(const Chunk& chunk, size_t cost) const;

  // Returns false, and stays awake, if it has been woken since it last tried.
  bool Park();
  // Returns whether the caller must now have it resumed.
  bool Wake();

  Run& run_;
  const size_t index_;
  std::vector<std::unique_ptr<Stage>> stages_;
  std::vector<Stage*> stack_;
  NodeId at_ = 0;  // The step that a failure is charged to.
  Tally tally_;
  bool step_waits_ = false;

  uint32_t morsel_ = 0;
  bool has_turn_ = true;
  bool in_morsel_ = false;
  std::atomic<size_t> task_ = 0;  // The morsel's number within its phase.
  Produced spread_;
  size_t spread_rows_ = 0;

  Place place_ = Place::kInline;
  size_t work_ = 0;
  Deadline slice_ends_;
  std::atomic<Sleep> sleep_ = Sleep::kAwake;
};

}  // namespace trident
