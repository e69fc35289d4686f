// A histogram of call times.
#pragma once

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <vector>

namespace drpc::command {

// Its size is fixed, and its quantiles are right to 0.2%.
class Latencies {
 public:
  void Add(std::chrono::nanoseconds time) {
    const auto nanoseconds = static_cast<uint64_t>(time.count());
    const int dropped = std::max(static_cast<int>(std::bit_width(nanoseconds)) - kBits, 0);
    ++buckets_[(static_cast<size_t>(dropped) << kBits) + (nanoseconds >> dropped)];
    ++count_;
  }

  uint64_t count() const { return count_; }

  // The time that `share` of the calls did not exceed; 0 if there were none.
  double Microseconds(double share) const {
    const double rank = share * static_cast<double>(count_);
    uint64_t seen = 0;
    for (size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
      seen += buckets_[bucket];
      if (static_cast<double>(seen) < rank) continue;
      return std::ldexp(static_cast<double>(bucket % (1 << kBits)), static_cast<int>(bucket >> kBits)) / 1000;
    }
    return 0;
  }

 private:
  static constexpr int kBits = 10;

  std::vector<uint64_t> buckets_ = std::vector<uint64_t>(size_t{64} << kBits);
  uint64_t count_ = 0;
};

}  // namespace drpc::command
