// Rows on disk. Everything here throws RESOURCE_EXHAUSTED if the disk will not take them.
#pragma once

#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "trident/execution/run.h"

namespace trident {

// Whether the steps of this plan put on disk what does not fit in memory.
inline bool MaySpill(Graph& graph) { return graph.is_stream() && graph.stream().kind == StreamParts::Kind::kJobStep; }

// What the run may yet take. A step sizes itself by this, so steps that hold rows at the same time share the limit.
inline size_t FreeMemory(Run& run) {
  return run.options().max_memory_bytes - std::min(run.budget().used(), run.options().max_memory_bytes);
}

// The one file of a step, in $TMPDIR or /var/tmp. It is made on first use and has no name, so it goes with this object
// or with the process. Safe to share between threads.
class SpillFile {
 public:
  struct Block {
    uint64_t offset;
    size_t bytes;
  };

  explicit SpillFile(Run& run) : run_(run) {}
  ~SpillFile();

  Run& run() const { return run_; }

  Block Append(std::string_view bytes);
  void Read(const Block& block, char* into) const;
  // Lets a later block have its place.
  void Release(const Block& block);

 private:
  Run& run_;
  std::mutex mutex_;
  std::string folder_;
  int descriptor_ = -1;
  uint64_t end_ = 0;
  std::multimap<size_t, uint64_t> free_;  // Offsets, by their room.
};

// A list of rows in a file, which is written, closed, and then read any number of times. A row's weight is about the
// memory that it takes once it is read.
class Spool {
 public:
  explicit Spool(SpillFile& file) : file_(&file) {}

  void Append(const Chunk& rows, size_t row);
  void Close();
  // Gives the space back, and leaves it empty.
  void Release();

  size_t rows() const { return rows_; }
  size_t weight() const { return weight_; }
  // What a reader holds at most.
  size_t block_weight() const { return block_weight_; }

 private:
  friend class SpoolReader;

  void Flush();

  SpillFile* file_;
  std::vector<SpillFile::Block> blocks_;
  std::string open_;
  size_t open_weight_ = 0;
  size_t rows_ = 0;
  size_t weight_ = 0;
  size_t block_weight_ = 0;
};

class SpoolReader {
 public:
  SpoolReader(const Spool& spool, std::span<const Type> types);

  // The next block's rows, valid until the next call; none at the end.
  Chunk Next();

 private:
  const Spool& spool_;
  size_t next_ = 0;
  Columns columns_;
};

// Numbers a lane's rows so that one which comes later in the batch has a higher number, whichever lane has it. That is
// how rows find their order again after the disk.
class Arrivals {
 public:
  explicit Arrivals(Budget& budget) : numbers_(budget) {}

  // A number before those that the rows of `morsel` get.
  static int64_t Early(uint32_t morsel, uint32_t number) { return int64_t{morsel} << 36 | number; }
  static std::vector<Type> TypesWith(std::span<const Type> types, size_t place);

  void Add(uint32_t morsel, size_t rows);
  // `rows`, with the numbers added since the last call as column `place`. Valid until the next change.
  Chunk Into(const Chunk& rows, size_t place);
  // For another batch.
  void Restart() { next_ = 0; }
  void Free() { numbers_ = Buffer<int64_t>(numbers_.budget()); }

 private:
  int64_t next_ = 0;
  Buffer<int64_t> numbers_;
  std::vector<Column> columns_;
};

}  // namespace trident
