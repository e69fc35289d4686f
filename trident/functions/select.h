#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "trident/column.h"

namespace trident {

// The outcomes of a comparison, as bits.
inline constexpr uint8_t kLess = 1;
inline constexpr uint8_t kEqual = 2;
inline constexpr uint8_t kGreater = 4;

// Writes the numbers of the rows whose outcome against `bar` is among `accepted`, and returns their count. NaN is
// greater than any `bar`, which is not NaN. Both arrays have 64 bytes to spare.
size_t SelectNumbers(const int64_t* values, size_t rows, int64_t bar, uint8_t accepted, uint32_t* kept);
size_t SelectNumbers(const double* values, size_t rows, double bar, uint8_t accepted, uint32_t* kept);

// The same for the rows in which `a` and `b` are equal.
size_t SelectEqual(const int64_t* a, const int64_t* b, size_t rows, uint32_t* kept);

// Gives tagged values as a plain array if all are ints, or all doubles.
class Untagger {
 public:
  // Gives any other column as it is. The result lasts until the next call, and has 64 bytes to spare.
  Column operator()(const Column& column, size_t rows);

 private:
  std::vector<uint64_t> words_;
};

// As std::iota, from 0 or from `first`. They may write 64 bytes more.
void SelectAll(size_t rows, uint32_t* kept);
void CountUp(int64_t first, size_t count, int64_t* numbers);

}  // namespace trident
