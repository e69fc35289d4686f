#include "drpc-server/gateway/call_counts.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace drpc {

uint64_t CallCounts::calls() const {
  return std::accumulate(&cells[kFirstCode], &cells[kFirstCode + kCodes], uint64_t{0});
}

uint64_t CallCounts::timed() const { return std::accumulate(cells.data(), &cells[kBuckets], uint64_t{0}); }

double CallCounts::seconds() const {
  return static_cast<double>(cells[kMicroseconds]) / 1e6 + static_cast<double>(cells[kNanoseconds]) / 1e9;
}

double CallCounts::Quantile(double share) const {
  double rank = share * static_cast<double>(timed());
  for (size_t bucket = 0; bucket < kBuckets; ++bucket) {
    const auto count = static_cast<double>(cells[bucket]);
    if (count == 0 || rank > count) {
      rank -= count;
      continue;
    }
    const auto from = static_cast<double>(bucket == 0 ? 0 : kBounds[bucket - 1]);
    const double to = bucket + 1 == kBuckets ? from : static_cast<double>(kBounds[bucket]);
    return std::lerp(from, to, rank / count) / 1e9;
  }
  return 0;
}

CallCounts& CallCounts::operator+=(const CallCounts& more) {
  std::ranges::transform(cells, more.cells, cells.begin(), std::plus());
  return *this;
}

}  // namespace drpc
