// Calls by their status and their duration.
#pragma once

#include <array>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"

namespace drpc {

// Plain counts, so that those of any times and functions can be added and subtracted cell by cell.
struct CallCounts {
  // Ten buckets for each power of ten from 1 µs on, and one for what is longer than 800 s.
  static constexpr size_t kBuckets = 91;
  static constexpr size_t kCodes = 17;
  static constexpr size_t kFirstCode = kBuckets;
  // Long calls add to the first sum, as many that wait at once would overflow the second within days.
  static constexpr size_t kMicroseconds = kFirstCode + kCodes;
  static constexpr size_t kNanoseconds = kMicroseconds + 1;
  static constexpr size_t kCells = kNanoseconds + 1;

  // The most nanoseconds in each bucket.
  static constexpr std::array<uint64_t, kBuckets> kBounds = [] {
    constexpr std::array<uint64_t, 10> kFirst = {1000, 1250, 1600, 2000, 2500, 3200, 4000, 5000, 6300, 8000};
    std::array<uint64_t, kBuckets> bounds{};
    for (size_t i = 0; i + 1 < kBuckets; ++i)
      bounds[i] = i < kFirst.size() ? kFirst[i] : 10 * bounds[i - kFirst.size()];
    bounds.back() = UINT64_MAX;
    return bounds;
  }();

  static size_t BucketOf(uint64_t nanoseconds) {
    static constexpr std::array<uint8_t, 65> kLowestOfWidth = [] {
      std::array<uint8_t, 65> lowest{};
      for (size_t width = 1; width < lowest.size(); ++width) {
        while (kBounds[lowest[width]] < uint64_t{1} << (width - 1)) ++lowest[width];
      }
      return lowest;
    }();
    size_t bucket = kLowestOfWidth[std::bit_width(nanoseconds)];
    while (kBounds[bucket] < nanoseconds) ++bucket;
    return bucket;
  }

  uint64_t of(absl::StatusCode code) const { return cells[kFirstCode + static_cast<size_t>(code)]; }
  uint64_t calls() const;
  uint64_t errors() const { return calls() - of(absl::StatusCode::kOk); }

  // The rest is of the calls that were admitted. A refusal has no duration.
  uint64_t timed() const;
  double seconds() const;
  // Interpolated within a bucket; 0 if there are no calls.
  double Quantile(double share) const;

  CallCounts& operator+=(const CallCounts& more);

  std::array<uint64_t, kCells> cells{};
};

}  // namespace drpc
