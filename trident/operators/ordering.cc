#include "trident/operators/ordering.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "trident/execution/run.h"

namespace trident {
namespace {

constexpr uint64_t kTop = uint64_t{1} << 63;
constexpr size_t kDigitBytes = 7;
// Texts that agree for longer than this, and runs this short, are compared whole.
constexpr size_t kDeepestOffset = 256;
constexpr size_t kShortRun = 8;
constexpr size_t kVectorSortFrom = 128;

uint64_t Sortable(double number) {
  if (std::isnan(number)) return ~uint64_t{0};
  const auto bits = std::bit_cast<uint64_t>(number + 0.0);
  return (bits & kTop) != 0 ? ~bits : bits | kTop;
}

// The kind in the top 3 bits. For a text, then 7 of its bytes from `offset` and how many are left, up to 8.
uint64_t TaggedDigit(ValueView value, size_t offset) {
  if (value.is_number()) return uint64_t{2} << 61 | Sortable(value.as_number()) >> 3;
  const uint64_t kind = uint64_t{static_cast<uint8_t>(value.type())} << 61;
  if (!value.has_text()) return kind | (value.type() == Type::kBool && value.as_bool() ? 1 : 0);
  const size_t left = value.text().size() - offset;
  uint64_t bytes;
  std::memcpy(&bytes, value.text().data() + offset, sizeof bytes);
  bytes &= (uint64_t{1} << 8 * std::min(left, kDigitBytes)) - 1;
  return kind | __builtin_bswap64(bytes) >> 4 | std::min(left, kDigitBytes + 1);
}

void FillDigits(const Column& column, bool descending, size_t offset, std::span<SortEntry> entries) {
  const uint64_t flip = descending ? ~uint64_t{0} : 0;
  column.Visit([&](auto values) {
    for (SortEntry& entry : entries) {
      const ValueView value = values[entry.lo];
      if (value.is_null()) {
        entry.hi = ~uint64_t{0};
      } else if constexpr (std::is_pointer_v<decltype(values)>) {
        entry.hi = TaggedDigit(value, offset) ^ flip;
      } else {
        entry.hi = (value.type() == Type::kInt ? value.as_int() ^ kTop : Sortable(value.as_double())) ^ flip;
      }
    }
  });
}

// Sorts by digits, and then each run of equal digits by whatever tells its rows apart.
class Sorter {
 public:
  Sorter(const Ordering& ordering, const Chunk& rows, Run& run) : ordering_(ordering), rows_(rows), run_(run) {}

  void ByComparing(std::span<SortEntry> entries, size_t field) {
    const auto before = [&](const SortEntry& a, const SortEntry& b) {
      run_.CheckStop();
      const int order = ordering_.Compare(rows_, a.lo, rows_, b.lo, field);
      return order != 0 ? order < 0 : a.lo < b.lo;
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
    if (entries.size() < kVectorSortFrom) {
      std::ranges::sort(entries, [](auto a, auto b) { return a.hi != b.hi ? a.hi < b.hi : a.lo < b.lo; });
    } else {
      if (!vector_sort_) vector_sort_.emplace();
      (*vector_sort_)(entries.data(), entries.size(), hwy::SortAscending());
    }
    const Column& column = rows_[field];
    if (field + 1 == ordering_.descending.size() && column.is_numbers() && column.nulls == nullptr) return;
    for (size_t first = 0, end = 1; first < entries.size(); first = end++) {
      while (end < entries.size() && entries[end].hi == entries[first].hi) ++end;
      if (end - first > 1) Refine(entries.subspan(first, end - first), field, offset);
    }
  }

 private:
  template <typename Before>
  void MergeSort(std::span<SortEntry> entries, Before before) {
    Buffer<SortEntry> merged(run_.budget());
    merged.resize(entries.size());
    for (size_t width = 1; width < entries.size(); width *= 2) {
      for (size_t first = 0; first < entries.size(); first += 2 * width) {
        const auto middle = entries.begin() + std::min(first + width, entries.size());
        const auto end = entries.begin() + std::min(first + 2 * width, entries.size());
        std::merge(entries.begin() + first, middle, middle, end, &merged[first], before);
      }
      std::ranges::copy(merged, entries.begin());
    }
  }

  // Whether rows with this digit, which is not that of a text that goes on, are sure to have equal values.
  bool IsExact(uint64_t digit, size_t field) const {
    if (rows_[field].is_numbers()) return digit != ~uint64_t{0};
    if (digit == ~uint64_t{0}) return true;
    const auto kind = static_cast<Type>((ordering_.descending[field] ? ~digit : digit) >> 61);
    return kind == Type::kString || kind == Type::kBytes || kind == Type::kBool;
  }

  bool TextGoesOn(uint64_t digit, size_t field) const {
    if (rows_[field].is_numbers() || digit == ~uint64_t{0}) return false;
    if (ordering_.descending[field]) digit = ~digit;
    const auto kind = static_cast<Type>(digit >> 61);
    return (kind == Type::kString || kind == Type::kBytes) && (digit & 15) > kDigitBytes;
  }

  void Refine(std::span<SortEntry> tied, size_t field, size_t offset) {
    const Column& column = rows_[field];
    const auto equals_first = [&](const SortEntry& entry) {
      return Compare(column[entry.lo], column[tied[0].lo]) == 0;
    };
    if (TextGoesOn(tied[0].hi, field) && offset < kDeepestOffset) {
      offset += kDigitBytes;
    } else if (!TextGoesOn(tied[0].hi, field) &&
               (IsExact(tied[0].hi, field) || std::ranges::all_of(tied, equals_first))) {
      if (++field == ordering_.descending.size()) return;
      offset = 0;
    } else {
      ByComparing(tied, field);
      return;
    }
    if (tied.size() <= kShortRun) {
      ByComparing(tied, field);
    } else {
      FillDigits(rows_[field], ordering_.descending[field], offset, tied);
      ByDigits(tied, field, offset);
    }
  }

  const Ordering& ordering_;
  const Chunk& rows_;
  Run& run_;
  std::optional<hwy::Sorter> vector_sort_;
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
  FillDigits(rows[0], ordering.descending[0], 0, entries);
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
