// What one lane has done in each step of its plan.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>
#include <list>
#include <memory>
#include <vector>

#include "trident/call.h"

namespace trident {

class PlanMeter;

// Only its lane writes it, with plain stores, and its meter adds it up when someone asks.
//
// Reading the clock at every step would cost a quick call a fifth of its time. So such a call is timed with a chance of
// 1 in N, and then counts N times. N depends only on earlier runs, so the sum is right on average. A lap in which the
// thread lost its core counts once, as N such waits would dwarf all the work.
class Tally {
 public:
  explicit Tally(std::shared_ptr<PlanMeter> meter);
  Tally(const Tally&) = delete;
  Tally& operator=(const Tally&) = delete;
  ~Tally();

  // A run begins.
  void Begin(bool counting, bool time_all) {
    counting_ = counting;
    weight_ = 0;
    if (!counting) return;
    const uint64_t runs = Add(runs_, 1);
    const uint64_t one_in =
        time_all || timed_ > kQuick ? 1 : std::min(std::bit_floor(runs / kRunsPerDoubling | 1), kRarest);
    dice_ = dice_ * 6'364'136'223'846'793'005 + 1'442'695'040'888'963'407;
    if ((dice_ >> 48 & (one_in - 1)) != 0) return;
    weight_ = one_in;
    timed_ = {};
  }
  // The same for a run that is to be read by itself.
  void BeginAlone();
  // For a further lane, which helps with a run that another has begun.
  void Join(bool counting) {
    counting_ = counting;
    weight_ = counting ? 1 : 0;
  }

  void AddRows(size_t node, size_t rows) {
    if (counting_) Add(cells_[node].rows, rows);
  }

  // Time passes from here on.
  void Resume() {
    if (weight_ != 0) Mark();
  }
  // Charges the time since the last lap.
  void Lap(size_t node) {
    if (weight_ != 0) [[unlikely]] {
      Charge(node);
    }
  }
  // The run has proved not to be quick, so the rest of it is timed.
  void TimeAll(size_t node) {
    if (!counting_ || weight_ == 1) return;
    Lap(node);
    weight_ = 1;
    Resume();
  }

 private:
  friend class PlanMeter;

  struct Cell {
    std::atomic<uint64_t> rows = 0;  // Those that have left the node.
    std::atomic<uint64_t> nanoseconds = 0;
  };

  static constexpr std::chrono::microseconds kQuick{50};
  // N grows with the runs so far, so that one sample never outweighs them.
  static constexpr uint64_t kRunsPerDoubling = 32;
  static constexpr uint64_t kRarest = 256;

  static uint64_t Add(std::atomic<uint64_t>& total, uint64_t amount) {
    const uint64_t sum = total.load(std::memory_order_relaxed) + amount;
    total.store(sum, std::memory_order_relaxed);
    return sum;
  }
  void Mark();
  void Charge(size_t node);

  std::vector<Cell> cells_;
  std::atomic<uint64_t> runs_ = 0;
  bool counting_ = false;
  // How many times this run's time counts; 0 if it is not timed.
  uint64_t weight_ = 0;
  uint64_t dice_ = 0;
  Deadline mark_;
  // How often the thread had lost its core when a sample began.
  int64_t preemptions_ = 0;
  // How long the last timed run took.
  Clock::duration timed_{0};

  std::shared_ptr<PlanMeter> meter_;
  std::list<const Tally*>::iterator place_;
};

}  // namespace trident
