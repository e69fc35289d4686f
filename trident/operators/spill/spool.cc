#include "trident/operators/spill/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <bit>
#include <cstdlib>
#include <system_error>

#include "trident/data/codec.h"
#include "trident/functions/select.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// A step writes, or reads, the blocks of some tens of spools at a time.
size_t BlockWeight(const Run& run) { return std::min(run.options().max_memory_bytes / 2048, size_t{512} << 10); }

// Rounded up by at most an eighth, so that blocks of about one size can take each other's places.
size_t RoomFor(size_t bytes) {
  const size_t step = std::max<size_t>(std::bit_floor(bytes) / 8, 1);
  return (bytes + step - 1) / step * step;
}

size_t ItemsWeight(ValueView value) {
  size_t weight = sizeof value;
  if (!value.has_items()) return weight;
  for (const ValueView item : value.items()) weight += ItemsWeight(item);
  return weight;
}

[[noreturn]] void Fail(const std::string& folder) {
  const std::string cause = std::generic_category().message(errno);
  throw Error(absl::StatusCode::kResourceExhausted,
              Cat("the rows do not fit in memory, and cannot be spilled to ", Quote(folder), ": ", cause,
                  "; set TMPDIR to a folder with room"));
}

// Repeats `move(done)`, a read or a write, until it has moved all of the bytes.
void MoveAll(size_t bytes, const std::string& folder, const auto& move) {
  for (size_t done = 0; done < bytes;) {
    errno = EIO;
    const ssize_t moved = move(done);
    if (moved <= 0 && errno != EINTR) Fail(folder);
    done += std::max<ssize_t>(moved, 0);
  }
}

}  // namespace

SpillFile::~SpillFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

SpillFile::Block SpillFile::Append(std::string_view bytes) {
  run_.CheckStop();
  std::unique_lock lock(mutex_);
  if (descriptor_ < 0) {
    // /tmp is often memory itself.
    const char* chosen = std::getenv("TMPDIR");
    folder_ = chosen != nullptr && *chosen != '\0' ? chosen : "/var/tmp";
    std::string path = folder_ + "/drpc-spill-XXXXXX";
    descriptor_ = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor_ < 0) Fail(folder_);
    unlink(path.c_str());
  }
  const auto reused = free_.extract(RoomFor(bytes.size()));
  const Block block{reused ? reused.mapped() : std::exchange(end_, end_ + RoomFor(bytes.size())), bytes.size()};
  lock.unlock();
  MoveAll(block.bytes, folder_, [&](size_t done) {
    return pwrite(descriptor_, &bytes[done], block.bytes - done, static_cast<off_t>(block.offset + done));
  });
  return block;
}

void SpillFile::Read(const Block& block, char* into) const {
  run_.CheckStop();
  MoveAll(block.bytes, folder_, [&](size_t done) {
    return pread(descriptor_, into + done, block.bytes - done, static_cast<off_t>(block.offset + done));
  });
}

// Punching a hole would first write the block out, though most never need to leave the page cache.
void SpillFile::Release(const Block& block) {
  const std::lock_guard lock(mutex_);
  free_.emplace(RoomFor(block.bytes), block.offset);
}

void Spool::Append(const Chunk& rows, size_t row) {
  const size_t before = open_.size();
  for (const Column& column : rows.columns) {
    const ValueView value = column[row];
    WriteValue(value, open_);
    open_weight_ += ItemsWeight(value);
  }
  ++rows_;
  open_weight_ += open_.size() - before;
  if (open_weight_ >= BlockWeight(file_->run())) Flush();
}

void Spool::Flush() {
  if (open_.empty()) return;
  blocks_.push_back(file_->Append(open_));
  block_weight_ = std::max(block_weight_, open_weight_);
  weight_ += std::exchange(open_weight_, 0);
  open_.clear();
  if (open_.capacity() > 2 * BlockWeight(file_->run())) open_.shrink_to_fit();
}

void Spool::Close() {
  Flush();
  open_.shrink_to_fit();
}

void Spool::Release() {
  for (const SpillFile::Block& block : blocks_) file_->Release(block);
  *this = Spool(*file_);
}

SpoolReader::SpoolReader(const Spool& spool, std::span<const Type> types)
    : spool_(spool), columns_(types, spool.file_->run().budget()) {}

Chunk SpoolReader::Next() {
  columns_.Clear();
  if (next_ == spool_.blocks_.size()) return {columns_.view(), 0};
  const SpillFile::Block& block = spool_.blocks_[next_++];
  Buffer<char> encoded(spool_.file_->run().budget());
  spool_.file_->Read(block, encoded.Extend(block.bytes));
  size_t rows = 0;
  for (std::string_view bytes(encoded.data(), block.bytes); !bytes.empty(); ++rows) {
    for (size_t field = 0; field < columns_.width(); ++field) columns_[field].Add(ReadValue(bytes, columns_.arena()));
  }
  return {columns_.view(), rows};
}

std::vector<Type> Arrivals::TypesWith(std::span<const Type> types, size_t place) {
  std::vector<Type> with(types.begin(), types.end());
  with.insert(with.begin() + static_cast<ptrdiff_t>(place), Type::kInt);
  return with;
}

void Arrivals::Add(uint32_t morsel, size_t rows) {
  next_ = std::max(next_, Early(morsel, UINT32_MAX) + 1);
  CountUp(next_, rows, numbers_.Extend(rows));
  next_ += static_cast<int64_t>(rows);
}

Chunk Arrivals::Into(const Chunk& rows, size_t place) {
  columns_.assign(rows.columns.begin(), rows.columns.end());
  columns_.insert(columns_.begin() + static_cast<ptrdiff_t>(place), {Type::kInt, numbers_.data()});
  numbers_.clear();
  return {columns_, rows.rows};
}

}  // namespace trident
