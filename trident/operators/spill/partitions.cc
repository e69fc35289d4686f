#include "trident/operators/spill/partitions.h"

#include <algorithm>
#include <bit>

#include "trident/data/keys.h"

namespace trident {

uint32_t HashOfKeys(const Chunk& rows, size_t keys, size_t row) {
  uint64_t hash = 0;
  for (size_t key = 0; key < keys; ++key) hash = (std::rotl(hash, 29) ^ HashValue(rows[key][row])) * 0x9e3779b97f4a7c15;
  return hash >> 32;
}

Partitioner::Partitioner(SpillFile& file, size_t keys, const Partition& whole, int bits) : keys_(keys) {
  const int left = std::max(whole.bits - bits, 0);
  for (uint64_t piece = 0; piece < uint64_t{1} << (whole.bits - left); ++piece)
    partitions_.push_back({Spool(file), whole.first + (piece << left), left});
}

void Partitioner::Add(const Chunk& rows) {
  std::array<uint32_t, 1024> hashes;
  for (size_t first = 0; first < rows.rows; first += hashes.size()) {
    const size_t count = std::min(hashes.size(), rows.rows - first);
    for (size_t i = 0; i < count; ++i) hashes[i] = HashOfKeys(rows, keys_, first + i);
    const std::lock_guard lock(mutex_);
    for (size_t i = 0; i < count; ++i) {
      Partition& partition = partitions_[(hashes[i] - partitions_[0].first) >> partitions_[0].bits];
      partition.rows.Append(rows, first + i);
      partition.least = std::min(partition.least, hashes[i]);
      partition.greatest = std::max(partition.greatest, hashes[i]);
    }
  }
}

std::vector<Partition> Partitioner::Finish() {
  for (Partition& partition : partitions_) partition.rows.Close();
  return std::move(partitions_);
}

std::vector<Partition> Divide(SpillFile& file, Partition& whole, std::span<const Type> types, size_t keys,
                              size_t pieces) {
  Partitioner partitioner(file, keys, whole, std::clamp<int>(std::bit_width(pieces), 1, Partitioner::kMostBits));
  SpoolReader reader(whole.rows, types);
  for (Chunk rows; (rows = reader.Next()).rows != 0;) partitioner.Add(rows);
  whole.rows.Release();
  return partitioner.Finish();
}

Work ShareOut(Run& run, size_t count, std::function<void(size_t i, size_t room)> work) {
  // More tasks would leave each too little memory.
  const size_t tasks = std::min<size_t>(run.options().threads, 4);
  const size_t room = FreeMemory(run) / (3 * tasks) + 1;
  const auto next = std::make_shared<std::atomic<size_t>>(0);
  return {Progress::kMore, tasks, [=, work = std::move(work)](size_t /*task*/, Lane& /*lane*/) {
            for (size_t i = 0; (i = (*next)++) < count;) work(i, room);
          }};
}

}  // namespace trident
