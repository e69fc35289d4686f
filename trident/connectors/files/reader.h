// Cuts one file into pieces of whole rows. Only this is done on one thread, at several gigabytes a second.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "trident/connectors/files/blocks.h"
#include "trident/connectors/files/byte_stream.h"
#include "trident/connectors/files/piece.h"
#include "trident/connectors/files/record.h"

namespace trident::files {

// A place between two rows of a file's decoded text, with what tells that text from another.
struct Mark {
  static Mark Read(RecordReader& record) {
    return {record.Number(), record.Number(), record.Number(), record.Number()};
  }
  std::string ToRecord() const { return Record(offset, line, head, tail); }

  uint64_t offset = 0;
  uint64_t line = 1;
  // Digests of the first and the last bytes before it.
  uint64_t head = 0;
  uint64_t tail = 0;
};

// The pieces gathered so far, and how much more is wanted.
struct Haul {
  bool full() const { return rows_left == 0 || bytes_left == 0; }

  size_t rows_left = std::numeric_limits<size_t>::max();
  size_t bytes_left = std::numeric_limits<size_t>::max();
  std::vector<Piece> pieces;
};

struct ReaderOptions {
  std::string name;
  // Its format is set.
  TextOptions text;
  // If empty, the file's own fields.
  Schema schema;
  // The end of the file is not final, so a last line without its newline is left.
  bool growing = false;
  // Rather than wait for a pipe, give the rows that have come.
  bool prompt = false;
  // As in Layout.
  bool arrays = false;
  bool sampled = false;
};

// After an exception it is of no more use.
class Reader {
 public:
  enum class Likeness : uint8_t { kSame, kShorter, kOther };

  Reader(std::unique_ptr<ByteStream> stream, ReaderOptions options, Blocks& blocks)
      : stream_(std::move(stream)), options_(std::move(options)), blocks_(blocks) {}

  // Null until enough of a growing file has come.
  const Layout* layout();

  // The first call, if it is made at all. Goes to the mark, and says whether it was made in this text.
  Likeness Resume(const Mark& mark);
  // Takes the rows that start before `until`. Returns true if no more do, or none has come yet, and false if the haul
  // is full or should go out now.
  bool Take(Haul& haul, uint64_t until = std::numeric_limits<uint64_t>::max());
  // Passes over those rows.
  void Drop(uint64_t until = std::numeric_limits<uint64_t>::max());

  Mark mark() const;
  // How far it is in the file as stored.
  uint64_t consumed() const { return stream_->consumed() - std::min<uint64_t>(stream_->consumed(), text_.size()); }
  // Bytes that are waiting for their newline.
  size_t unfinished() const { return text_.size(); }

  // Lets go of the shared memory.
  void Shrink();

 private:
  // Each returns false if nothing more could be read.
  bool ReadMore();
  bool Fill(size_t bytes);
  void MakeRoom(size_t bytes);
  void MoveTo(std::shared_ptr<Block> block);
  void Advance(size_t bytes, size_t lines);
  void CheckLength(size_t bytes) const;
  [[noreturn]] void Fail(uint64_t line, absl::StatusCode code, std::string_view cause) const;

  std::unique_ptr<ByteStream> stream_;
  ReaderOptions options_;
  Blocks& blocks_;
  std::shared_ptr<const Layout> layout_;

  std::shared_ptr<Block> block_;
  // What has been read into the block and not yet taken.
  std::string_view text_;
  bool ended_ = false;

  uint64_t offset_ = 0;
  uint64_t line_ = 1;
  uint64_t read_ = 0;
  std::string head_;
  std::string tail_;
};

}  // namespace trident::files
