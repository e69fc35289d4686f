#include "trident/connectors/files/scan.h"

#include <algorithm>
#include <bit>

#include "trident/internal/memory.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trident/connectors/files/scan.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "trident/data/bits-inl.h"

HWY_BEFORE_NAMESPACE();
namespace trident::HWY_NAMESPACE {

using files::Cells;
using files::Cut;
using files::Dialect;

// 64 bytes of a text, or its last few. Each mask has a bit for each byte.
class TextBlock {
 public:
  HWY_INLINE TextBlock(std::string_view text, size_t start)
      : bytes_(reinterpret_cast<const int8_t*>(text.data()) + start),
        inside_(text.size() - start >= 64 ? ~uint64_t{0} : (uint64_t{1} << (text.size() - start)) - 1) {}

  HWY_INLINE uint64_t inside() const { return inside_; }

  HWY_INLINE uint64_t Equal(char c) const {
    uint64_t bits = 0;
    HWY_UNROLL(4)
    for (size_t i = 0; i < 64; i += hn::Lanes(Tag())) {
      bits |= BitsOf(Tag(), hn::Eq(hn::LoadU(Tag(), bytes_ + i), hn::Set(Tag(), c))) << i;
    }
    return bits & inside_;
  }

  // Spaces, control characters and all that is not ASCII.
  HWY_INLINE uint64_t Faint() const {
    uint64_t bits = 0;
    HWY_UNROLL(4)
    for (size_t i = 0; i < 64; i += hn::Lanes(Tag())) {
      bits |= BitsOf(Tag(), hn::Lt(hn::LoadU(Tag(), bytes_ + i), hn::Set(Tag(), '!'))) << i;
    }
    return bits & inside_;
  }

 private:
  using Tag = hn::CappedTag<int8_t, 64>;

  const int8_t* bytes_;
  uint64_t inside_;
};

// Follows the quotes through the blocks of a text.
class Quoting {
 public:
  HWY_INLINE Quoting(std::string_view text, const Dialect& dialect) : text_(text.data()), dialect_(dialect) {}

  // The bytes from each opening quote up to its closing one. Drops from `quotes` those that are mere text, as in 5"
  // disk.
  HWY_INLINE uint64_t Hidden(size_t start, uint64_t separators, uint64_t& quotes) {
    uint64_t hidden = open_;
    for (uint64_t unchecked = quotes; unchecked != 0;) {
      hidden = Parity(quotes) ^ open_;
      const uint64_t doubtful = unchecked & hidden & ~((separators | quotes) << 1 | may_open_);
      if (HWY_LIKELY(doubtful == 0)) break;
      const uint64_t first = doubtful & -doubtful;
      unchecked &= -first << 1;
      if (StartsCell(start + std::countr_zero(first))) continue;
      quotes ^= first;
      hidden = Parity(quotes) ^ open_;
    }
    open_ = static_cast<uint64_t>(static_cast<int64_t>(hidden) >> 63);
    may_open_ = (separators | quotes) >> 63;
    return hidden;
  }

 private:
  static HWY_INLINE uint64_t Parity(uint64_t bits) {
    HWY_UNROLL(6)
    for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
    return bits;
  }

  HWY_INLINE bool StartsCell(size_t quote) const {
    while (quote > 0 && text_[quote - 1] == ' ') --quote;
    return quote == 0 || text_[quote - 1] == dialect_.delimiter || text_[quote - 1] == dialect_.newline;
  }

  const char* text_;
  Dialect dialect_;
  uint64_t open_ = 0;
  uint64_t may_open_ = 1;
};

// Follows the blank rows through the blocks of a text.
class Blanks {
 public:
  HWY_INLINE Blanks(std::string_view text, const Dialect& dialect) : text_(text), dialect_(dialect) {}

  // Those of `ends` that end a blank row. Only a row that starts with one of `fillers` can be one.
  HWY_INLINE uint64_t Among(size_t start, uint64_t ends, uint64_t fillers) {
    uint64_t blank = BitOfLast(start);
    for (uint64_t rows = (ends << 1 | after_end_) & fillers; rows != 0; rows &= rows - 1) {
      size_t at = start + std::countr_zero(rows);
      while (at < text_.size() && dialect_.IsFiller(text_[at])) ++at;
      if (at < text_.size() && text_[at] == dialect_.newline) last_ = at;
      blank |= BitOfLast(start);
    }
    after_end_ = ends >> 63;
    return blank;
  }

 private:
  HWY_INLINE uint64_t BitOfLast(size_t start) const { return last_ - start < 64 ? uint64_t{1} << (last_ - start) : 0; }

  std::string_view text_;
  Dialect dialect_;
  uint64_t after_end_ = 1;
  size_t last_ = SIZE_MAX / 2;
};

Cut CutText(std::string_view text, Dialect dialect, size_t max_rows, size_t enough_bytes) {
  Quoting quoting(text, dialect);
  Blanks blanks(text, dialect);
  Cut cut;
  for (size_t start = 0; start < text.size(); start += 64) {
    const TextBlock block(text, start);
    const uint64_t newlines = block.Equal(dialect.newline);
    uint64_t ends = newlines;
    uint64_t rows = newlines;
    if (dialect.skips_blanks) {
      const uint64_t delimiters = block.Equal(dialect.delimiter);
      if (uint64_t quotes = block.Equal('"'); dialect.quotes) {
        ends &= ~quoting.Hidden(start, newlines | delimiters, quotes);
      }
      rows = ends & ~blanks.Among(start, ends, block.Faint() | delimiters);
    }
    if (HWY_UNLIKELY(cut.rows + hwy::PopCount(rows) >= max_rows || start + 64 >= enough_bytes)) {
      for (uint64_t rest = ends; rest != 0; rest &= rest - 1) {
        const uint64_t through = rest ^ (rest - 1);
        const Cut here{start + hwy::PopCount(through), cut.rows + hwy::PopCount(rows & through),
                       cut.lines + hwy::PopCount(newlines & through)};
        if (here.rows >= max_rows || here.bytes >= enough_bytes) return here;
      }
    }
    cut.bytes = ends == 0 ? cut.bytes : start + std::bit_width(ends);
    cut.rows += hwy::PopCount(rows);
    cut.lines += hwy::PopCount(newlines);
  }
  if (dialect.quotes) cut.lines -= std::count(text.begin() + cut.bytes, text.end(), dialect.newline);
  return cut;
}

Cells SplitText(std::string_view text, Dialect dialect, uint32_t* ends) {
  Quoting quoting(text, dialect);
  Cells cells;
  uint32_t* next = ends;
  uint64_t closed = 0;
  uint64_t doubled = 0;
  for (size_t start = 0; start < text.size(); start += 64) {
    const TextBlock block(text, start);
    const uint64_t newlines = block.Equal(dialect.newline);
    uint64_t separators = newlines | block.Equal(dialect.delimiter);
    if (uint64_t quotes = block.Equal('"'); dialect.quotes) {
      const uint64_t hidden = quoting.Hidden(start, separators, quotes);
      const uint64_t closing = quotes & ~hidden;
      const uint64_t after = (closing << 1 | closed) & block.inside();
      closed = closing >> 63;
      doubled |= after & quotes;
      for (uint64_t others = after & ~(separators | quotes); others != 0; others &= others - 1) {
        const char* at = text.data() + start + std::countr_zero(others);
        while (*at == ' ' || (*at == '\r' && *at != dialect.newline)) ++at;
        cells.misquoted |= *at != dialect.delimiter && *at != dialect.newline;
      }
      separators &= ~hidden;
    }
    cells.rows += hwy::PopCount(separators & newlines);
    next = WritePlaces(separators, start, next);
  }
  cells.ends = {ends, next};
  cells.doubled_quotes = doubled != 0;
  return cells;
}

}  // namespace trident::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trident {

HWY_EXPORT(CutText);
HWY_EXPORT(SplitText);

files::Cut files::CutRows(std::string_view text, const Dialect& dialect, size_t max_rows, size_t enough_bytes) {
  return HWY_DYNAMIC_DISPATCH(CutText)(text, dialect, max_rows, enough_bytes);
}

files::Cells files::FindCells(std::string_view text, const Dialect& dialect) {
  constexpr size_t kMostKept = size_t{1} << 20;
  static Budget unlimited;
  thread_local Buffer<uint32_t> places(unlimited);
  if (places.size() > kMostKept && text.size() < kMostKept) places = Buffer<uint32_t>(unlimited);
  places.resize(text.size() + 1);
  places[0] = UINT32_MAX;
  return HWY_DYNAMIC_DISPATCH(SplitText)(text, dialect, places.data() + 1);
}

}  // namespace trident
#endif
