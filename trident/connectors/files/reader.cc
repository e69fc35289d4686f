#include "trident/connectors/files/reader.h"

#include <algorithm>

#include "trident/text/message.h"

namespace trident::files {
namespace {

// A piece, its index and its columns fit in a core's cache.
constexpr size_t kPieceBytes = size_t{128} << 10;
constexpr size_t kPieceRows = 4096;
constexpr size_t kReadBytes = size_t{256} << 10;
constexpr size_t kLeastRead = size_t{16} << 10;
constexpr size_t kSampleBytes = size_t{32} << 10;
constexpr size_t kHeadBytes = 1024;
constexpr size_t kTailBytes = 128;

}  // namespace

const Layout* Reader::layout() {
  for (size_t wanted = kSampleBytes; layout_ == nullptr; wanted = std::max(kSampleBytes, 2 * text_.size())) {
    if (text_.size() < wanted) Fill(wanted - text_.size());
    const Rest rest = ended_ ? Rest::kNone : text_.size() < wanted ? Rest::kAwaited : Rest::kReady;
    if (std::optional<Layout> found = FindLayout(text_, rest, options_.name, options_.text, options_.schema)) {
      found->arrays = options_.arrays;
      found->sampled = options_.sampled;
      layout_ = std::make_shared<const Layout>(std::move(*found));
      Advance(layout_->preamble.bytes, layout_->preamble.lines);
    } else {
      CheckLength(text_.size());
      if (options_.growing && rest == Rest::kAwaited) break;
    }
  }
  return layout_.get();
}

Reader::Likeness Reader::Resume(const Mark& mark) {
  if (mark.offset == 0) return Likeness::kSame;
  const size_t head = std::min<uint64_t>(mark.offset, kHeadBytes);
  while (head_.size() < head && Fill(kSampleBytes)) {
  }
  if (Digest(std::string_view(head_).substr(0, head)) != mark.head || layout() == nullptr) return Likeness::kOther;
  if (offset_ > mark.offset) return Likeness::kOther;

  if (const uint64_t tail = mark.offset - std::min<uint64_t>(mark.offset, kTailBytes); tail > read_) {
    stream_->Skip(tail - read_);
    offset_ = read_ = tail;
    text_ = {};
  }
  while (read_ < mark.offset) {
    if (!Fill(mark.offset - read_)) return Likeness::kShorter;
  }
  Advance(mark.offset - offset_, 0);
  line_ = mark.line;
  if (Digest(tail_) != mark.tail) return Likeness::kOther;
  // A last line that had no newline has got one since, which ends no further row.
  if (const char newline = layout_->dialect.newline; !tail_.ends_with(newline)) {
    if (text_.size() < 2) Fill(kLeastRead);
    if (const size_t end = text_.starts_with('\r') && newline != '\r' ? 1 : 0; text_.substr(end).starts_with(newline)) {
      Advance(end + 1, 0);
    }
  }
  return Likeness::kSame;
}

bool Reader::Take(Haul& haul, uint64_t until) {
  if (layout() == nullptr) return true;
  while (offset_ < until) {
    if (haul.full()) return ended_ && text_.empty();
    const size_t enough = std::min({kPieceBytes, options_.text.max_line_bytes, until - offset_});
    Cut cut = CutRows(text_, layout_->dialect, std::min(haul.rows_left, kPieceRows), enough);
    if (cut.bytes == 0) {
      if (options_.prompt && !haul.pieces.empty() && stream_->dry()) return false;
      if (!ReadMore()) break;
      continue;
    }
    if (cut.bytes > options_.text.max_line_bytes) {
      // Only the last row can be too long, so it gets a piece of its own.
      const Cut others = CutRows(text_.substr(0, cut.bytes - 1), layout_->dialect, SIZE_MAX, SIZE_MAX);
      if (others.bytes == 0) CheckLength(cut.bytes - 1);
      if (others.bytes != 0) cut = others;
    }
    if (cut.rows > 0) {
      haul.pieces.push_back({block_, text_.substr(0, cut.bytes), cut.rows, cut.lines, line_, layout_});
      haul.rows_left -= cut.rows;
      haul.bytes_left -= std::min(haul.bytes_left, cut.bytes);
    }
    Advance(cut.bytes, cut.lines);
  }
  return true;
}

void Reader::Drop(uint64_t until) {
  for (bool done = false; !done;) {
    Haul ignored{.bytes_left = kReadBytes};
    done = Take(ignored, until);
  }
}

Mark Reader::mark() const {
  return {offset_, line_, Digest(std::string_view(head_).substr(0, offset_)), Digest(tail_)};
}

void Reader::Shrink() {
  if (text_.empty()) {
    block_ = nullptr;
    text_ = {};
  } else if (block_->capacity > 2 * text_.size()) {
    MoveTo(std::make_shared<Block>(text_.size()));
  }
}

bool Reader::ReadMore() {
  CheckLength(text_.size());
  // A long row is scanned from its start after each read, so the reads double.
  if (Fill(std::max<size_t>(text_.size(), 1))) return true;
  if (ended_ && !text_.empty()) {
    Fail(line_, absl::StatusCode::kInvalidArgument,
         "a quote opens in this row and never closes; set `quotes: false` if this file quotes nothing");
  }
  return false;
}

bool Reader::Fill(size_t bytes) {
  const size_t before = text_.size();
  for (bool line_came = false; !ended_ && text_.size() - before < bytes;) {
    if (options_.prompt && line_came && stream_->dry()) break;
    MakeRoom(kLeastRead);
    size_t size = 0;
    try {
      size = stream_->Read({block_->bytes.end(), std::min(block_->room(), layout_ ? kReadBytes : kSampleBytes)});
    } catch (const Undecodable& error) {
      // The rows before it come first.
      if (layout_ != nullptr && text_.size() > before) break;
      Fail(line_ + std::ranges::count(text_, '\n'), error.code(), error.what());
    }
    if (read_ < kHeadBytes) head_.append(block_->bytes.end(), std::min(size, kHeadBytes - head_.size()));
    read_ += size;
    line_came |= options_.prompt && std::string_view(block_->bytes.end(), size).find('\n') != std::string_view::npos;
    if (size == 0 && options_.growing) break;
    if (size == 0) {
      ended_ = true;
      const char newline = layout_ != nullptr ? layout_->dialect.newline : NewlineOf(text_, Rest::kNone, options_.text);
      *block_->bytes.end() = newline;
      size = text_.empty() || text_.ends_with(newline) ? 0 : 1;
    }
    block_->bytes.Extend(size);
    text_ = {text_.data(), text_.size() + size};
  }
  return text_.size() > before;
}

void Reader::MakeRoom(size_t bytes) {
  if (block_ != nullptr && text_.end() == block_->bytes.end() && block_->room() >= bytes) return;
  MoveTo(blocks_.WithRoom(2 * text_.size() + bytes));
}

void Reader::MoveTo(std::shared_ptr<Block> block) {
  char* const start = block->bytes.Extend(text_.size());
  text_ = {start, std::ranges::copy(text_, start).out};
  block_ = std::move(block);
}

void Reader::Advance(size_t bytes, size_t lines) {
  // The newline that a last line was given is not in the file.
  const size_t real = std::min<uint64_t>(bytes, read_ - offset_);
  KeepLast(tail_, text_.substr(0, real), kTailBytes);
  offset_ += real;
  line_ += lines;
  text_.remove_prefix(bytes);
}

void Reader::CheckLength(size_t bytes) const {
  if (bytes <= options_.text.max_line_bytes) return;
  const bool quotes = layout_ != nullptr && layout_->dialect.quotes;
  Fail(line_, absl::StatusCode::kResourceExhausted,
       Cat("the row is longer than the limit of ", options_.text.max_line_bytes, " bytes; raise `max_line_bytes`",
           quotes ? ", unless a quote in it never closes" : ""));
}

void Reader::Fail(uint64_t line, absl::StatusCode code, std::string_view cause) const {
  throw Error(code, Cat(options_.name, ":", line, ": ", cause));
}

}  // namespace trident::files
