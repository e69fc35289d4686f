#include "trident/connectors/files/batches.h"

#include <algorithm>
#include <exception>
#include <thread>

namespace trident::files {
namespace {

constexpr size_t kWaveBytesPerCore = size_t{2} << 20;
constexpr size_t kMostWaveBytes = size_t{24} << 20;

Chunk ReadPiece(const Piece& piece, const Morsel& morsel) {
  return Parse(piece, morsel.wanted, morsel.out, morsel.bad);
}

class PiecesBatch : public SourceBatch {
 public:
  PiecesBatch(std::vector<Piece> pieces, std::string position, std::string range)
      : pieces_(std::move(pieces)), position_(std::move(position)), range_(std::move(range)) {}

  void Rewind() override { given_ = false; }
  size_t NextMorsels() override { return std::exchange(given_, true) ? 0 : pieces_.size(); }
  Chunk Read(const Morsel& morsel) override { return ReadPiece(pieces_[morsel.number], morsel); }
  std::string position() const override { return position_; }
  std::string range() const override { return range_; }

 private:
  std::vector<Piece> pieces_;
  std::string position_;
  std::string range_;
  bool given_ = false;
};

class WholeBatch : public SourceBatch {
 public:
  WholeBatch(std::function<std::unique_ptr<Cursor>()> open, bool read_ahead)
      : open_(std::move(open)), read_ahead_(read_ahead) {}

  void Rewind() override {
    cursor_ = nullptr;
    next_.reset();
    failure_ = nullptr;
    ended_ = false;
  }

  size_t NextMorsels() override {
    wave_.clear();
    while (wave_.empty() && (next_ || !ended_)) {
      if (!next_) ReadWave();
      if (failure_) std::rethrow_exception(failure_);
      wave_ = std::move(*std::exchange(next_, std::nullopt));
    }
    return wave_.size();
  }

  // Whichever thread gets the first morsel reads the next wave too, so the source needs no thread of its own.
  Chunk Read(const Morsel& morsel) override {
    if (morsel.number == 0 && read_ahead_ && !next_ && !ended_) ReadWave();
    return ReadPiece(wave_[morsel.number], morsel);
  }

  std::string position() const override { return cursor_->position(); }
  std::string range() const override { return kAll; }

 private:
  void ReadWave() {
    static const size_t kBytes =
        std::clamp<size_t>(std::thread::hardware_concurrency() * kWaveBytesPerCore, kWaveBytesPerCore, kMostWaveBytes);
    Haul haul{.bytes_left = kBytes};
    try {
      if (cursor_ == nullptr) cursor_ = open_();
      ended_ = cursor_->Take(haul);
    } catch (...) {
      failure_ = std::current_exception();
    }
    next_ = std::move(haul.pieces);
  }

  std::function<std::unique_ptr<Cursor>()> open_;
  bool read_ahead_;
  std::unique_ptr<Cursor> cursor_;
  std::vector<Piece> wave_;
  std::optional<std::vector<Piece>> next_;
  std::exception_ptr failure_;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<SourceBatch> BatchOfPieces(std::vector<Piece> pieces, std::string position, std::string range) {
  return std::make_unique<PiecesBatch>(std::move(pieces), std::move(position), std::move(range));
}

std::unique_ptr<SourceBatch> BatchOfAll(std::function<std::unique_ptr<Cursor>()> open, bool read_ahead) {
  return std::make_unique<WholeBatch>(std::move(open), read_ahead);
}

}  // namespace trident::files
