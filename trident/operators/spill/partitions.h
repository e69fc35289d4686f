// Rows on disk, divided by the hashes of their keys, so that each part can be worked on alone.
#pragma once

#include <mutex>

#include "trident/operators/spill/spool.h"

namespace trident {

// Equal for equal values in the first `keys` columns, whatever their layouts.
uint32_t HashOfKeys(const Chunk& rows, size_t keys, size_t row);

// The rows whose hashes are `first` or more, and less than `first + 2^bits`.
struct Partition {
  // If not, its rows have one key, or as good as one.
  bool divisible() const { return least < greatest; }

  Spool rows;
  uint64_t first = 0;
  int bits = 32;
  uint32_t least = UINT32_MAX;
  uint32_t greatest = 0;
};

// Each partition has its rows in the order in which they were added.
class Partitioner {
 public:
  static constexpr int kMostBits = 6;

  // Divides the hashes of `whole`, by default all, in 2^`bits`.
  Partitioner(SpillFile& file, size_t keys) : Partitioner(file, keys, {Spool(file)}, kMostBits) {}
  Partitioner(SpillFile& file, size_t keys, const Partition& whole, int bits);

  // Safe from any lanes.
  void Add(const Chunk& rows);
  std::vector<Partition> Finish();

 private:
  const size_t keys_;
  std::mutex mutex_;
  std::vector<Partition> partitions_;
};

// Moves the rows of `whole` into about `pieces` partitions, at least two. Equal ranges are divided alike.
std::vector<Partition> Divide(SpillFile& file, Partition& whole, std::span<const Type> types, size_t keys,
                              size_t pieces);

// Tasks that call `work(i, room)` for each `i` up to `count`, where `room` is the memory that one call may plan for.
Work ShareOut(Run& run, size_t count, std::function<void(size_t i, size_t room)> work);

}  // namespace trident
