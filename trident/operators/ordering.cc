#include "trident/operators/ordering.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "trident/execution/run.h"

namespace trident {
namespace {

constexpr uint64_t kTop = uint64_t{1} << 63;
constexpr size_t kDigitBytes = 11;
// Texts that agree for longer than this, and runs this short, are compared whole.
constexpr size_t kDeepestOffset = 256;
constexpr size_t kShortRun = 8;

uint64_t Sortable(double number) {
  if (std::isnan(number)) return ~uint64_t{0};
  const auto bits = std::bit_cast<uint64_t>(number + 0.0);
  return (bits & kTop) != 0 ? ~bits : bits | kTop;
}

// In the upper 96 bits, as in an entry.
__extension__ using Digit = unsigned __int128;
constexpr Digit kDigitBits = ~Digit{0} << 32;

Digit DigitOf(const SortEntry& entry) { return (Digit{entry.hi} << 64 | entry.lo) & kDigitBits; }

// The kind in the top 3 bits. For a number, then the nearest double and how far an int is from that. For a text, 11 of
// its bytes from `offset` and how many are left, up to 12.
Digit TaggedDigit(ValueView value, size_t offset) {
  const Digit kind = Digit{static_cast<uint8_t>(value.is_number() ? Type::kInt : value.type())} << 125;
  if (value.has_text()) {
    const size_t left = value.text().size() - offset;
    std::array<uint64_t, 2> words;
    std::memcpy(words.data(), value.text().data() + offset, sizeof words);
    const Digit bytes = Digit{__builtin_bswap64(words[0])} << 64 | __builtin_bswap64(words[1]);
    return kind | (bytes & ~(~Digit{0} >> 8 * std::min(left, kDigitBytes))) >> 3 |
           Digit{std::min(left, kDigitBytes + 1)} << 32;
  }
  if (!value.is_number()) return kind | Digit{value.type() == Type::kBool && value.as_bool()} << 32;
  const double nearest = value.as_number();
  uint64_t rest = 1 << 15;
  if (value.type() == Type::kInt) rest += value.as_int() - (nearest < 0x1p63 ? static_cast<int64_t>(nearest) : kTop);
  return kind | Digit{Sortable(nearest)} << 61 | Digit{rest} << 32;
}

// With `scattered`, the rows are in no order, and are fetched ahead.
void FillDigits(const Column& column, bool descending, size_t offset, std::span<SortEntry> entries, bool scattered) {
  const Digit flip = descending ? kDigitBits : 0;
  column.Visit([&](auto values) {
    constexpr bool kTagged = std::is_pointer_v<decltype(values)>;
    for (size_t i = 0; i < entries.size(); ++i) {
      if (scattered && i + 32 < entries.size()) {
        __builtin_prefetch(column.From(RowOf(entries[i + 32])).data);
        if constexpr (kTagged)
          __builtin_prefetch(std::bit_cast<const void*>(values[RowOf(entries[i + 16])].as_int() + offset));
      }
      const ValueView value = values[RowOf(entries[i])];
      Digit digit = kDigitBits;
      if (!value.is_null()) {
        if constexpr (kTagged) {
          digit = TaggedDigit(value, offset) ^ flip;
        } else {
          const uint64_t bits = value.type() == Type::kInt ? value.as_int() ^ kTop : Sortable(value.as_double());
          digit = Digit{bits ^ static_cast<uint64_t>(flip >> 64)} << 64;
        }
      }
      entries[i] = {static_cast<uint64_t>(digit) | RowOf(entries[i]), static_cast<uint64_t>(digit >> 64)};
    }
  });
}

// Sorts by digits, and then each run of equal digits by whatever tells its rows apart.
class Sorter {
 public:
  Sorter(const Ordering& ordering, const Chunk& rows, Run& run)
      : ordering_(ordering), rows_(rows), run_(run), scratch_(run.budget()) {}

  void ByComparing(std::span<SortEntry> entries, size_t field) {
    const auto before = [&](const SortEntry& a, const SortEntry& b) {
      run_.CheckStop();
      const int order = ordering_.Compare(rows_, RowOf(a), rows_, RowOf(b), field);
      return order != 0 ? order < 0 : RowOf(a) < RowOf(b);
    };
    // Unlike std::sort, merging stays within bounds even if a user's comparator is no ordering.
    if (ordering_.less) {
      MergeSort(entries, before);
    } else {
      std::sort(entries.begin(), entries.end(), before);
    }
  }

  void ByDigits(std::span<SortEntry> entries, size_t field, size_t offset) {
    run_.CheckStop();
    RadixSort(entries, scratch_);
    if (field + 1 == ordering_.descending.size() && rows_[field].is_numbers()) return;
    for (size_t first = 0, end = 1; first < entries.size(); first = end++) {
      while (end < entries.size() && DigitOf(entries[end]) == DigitOf(entries[first])) ++end;
      if (end - first > 1) Refine(entries.subspan(first, end - first), field, offset);
    }
  }

 private:
  template <typename Before>
  void MergeSort(std::span<SortEntry> entries, Before before) {
    scratch_.resize(entries.size());
    for (size_t width = 1; width < entries.size(); width *= 2) {
      for (size_t first = 0; first < entries.size(); first += 2 * width) {
        const auto middle = entries.begin() + std::min(first + width, entries.size());
        const auto end = entries.begin() + std::min(first + 2 * width, entries.size());
        std::merge(entries.begin() + first, middle, middle, end, &scratch_[first], before);
      }
      std::ranges::copy(scratch_, entries.begin());
    }
  }

  void Refine(std::span<SortEntry> tied, size_t field, size_t offset) {
    Digit digit = DigitOf(tied[0]);
    Type kind = Type::kNull;
    if (!rows_[field].is_numbers() && digit != kDigitBits) {
      if (ordering_.descending[field]) digit ^= kDigitBits;
      kind = static_cast<Type>(digit >> 125);
    }
    const bool text_goes_on = (kind == Type::kString || kind == Type::kBytes) && (digit >> 32 & 15) > kDigitBytes;
    if (text_goes_on) {
      offset += kDigitBytes;
    } else if (kind < Type::kList) {
      if (++field == ordering_.descending.size()) return;
      offset = 0;
    }
    if (kind >= Type::kList || offset > kDeepestOffset || tied.size() <= kShortRun) {
      ByComparing(tied, field);
    } else {
      FillDigits(rows_[field], ordering_.descending[field], offset, tied, true);
      ByDigits(tied, field, offset);
    }
  }

  const Ordering& ordering_;
  const Chunk& rows_;
  Run& run_;
  Buffer<SortEntry> scratch_;
};

}  // namespace

int Ordering::Compare(const Chunk& a, size_t i, const Chunk& b, size_t j, size_t field) const {
  if (less && field == 0) {
    const Tuple x(a.columns.first(compared), i);
    const Tuple y(b.columns.first(compared), j);
    if (less(x, y)) return -1;
    if (less(y, x)) return 1;
    field = compared;
  }
  for (; field < descending.size(); ++field) {
    const ValueView x = a[field][i];
    const ValueView y = b[field][j];
    if (const int order = trident::Compare(x, y); order != 0) {
      return descending[field] && !x.is_null() && !y.is_null() ? -order : order;
    }
  }
  return 0;
}

void FillEntries(const Ordering& ordering, const Chunk& rows, size_t first, std::span<SortEntry> entries) {
  for (SortEntry& entry : entries) entry.lo = first++;
  FillDigits(rows[0], ordering.descending[0], 0, entries, false);
}

void SortEntries(const Ordering& ordering, const Chunk& rows, std::span<SortEntry> entries, Run& run) {
  Sorter sorter(ordering, rows, run);
  if (ordering.less) {
    sorter.ByComparing(entries, 0);
  } else {
    sorter.ByDigits(entries, 0, 0);
  }
}

}  // namespace trident
