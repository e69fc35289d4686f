#include "trident/lua/calculator.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>

#include "trident/data/column_loops.h"
#include "trident/internal/convert.h"

namespace trident::lua {
namespace {

using Kind = Term::Kind;

// The interpreter holds the texts of only one row at a time, and can be stopped between rows, so longer ones are left
// to it.
constexpr size_t kMostTextBytes = size_t{1} << 20;

// Lua's ints wrap around.
template <typename Operate>
constexpr auto kWrapping = [](int64_t a, int64_t b) {
  return static_cast<int64_t>(Operate()(static_cast<uint64_t>(a), static_cast<uint64_t>(b)));
};

// Lua's divisions round towards minus infinity.
int64_t FloorQuotient(int64_t a, int64_t b) {
  if (b == -1) return kWrapping<std::minus<>>(0, a);
  return a / b - static_cast<int64_t>((a ^ b) < 0 && a % b != 0);
}

template <typename Number>
Number WithSignOf(Number divisor, Number rest) {
  return (rest > 0 && divisor < 0) || (rest < 0 && divisor > 0) ? rest + divisor : rest;
}

bool IsTrue(ValueView value) { return value.type() == Type::kBool ? value.as_bool() : !value.is_null(); }

bool AreEqual(ValueView a, ValueView b) {
  return a.is_number() && b.is_number() ? !std::isnan(a.as_number()) && Compare(a, b) == 0 : a == b;
}

}  // namespace

Calculator::Calculator(const Formula& formula, Budget& budget)
    : formula_(formula), scratch_(budget), values_(formula.terms.size()), untaggers_(formula.terms.size()) {}

template <typename T>
T* Calculator::NewArray() {
  return reinterpret_cast<T*>(scratch_.AllocateItems(rows_ * sizeof(T) / sizeof(ValueView) + 1).data());
}

// Both hold values of T, unless one could not be worked out.
template <typename T, typename Operate>
Calculator::Values Calculator::Zip(Values a, Values b, Operate operate) {
  if (a.type == Type::kNull || b.type == Type::kNull) return {};
  using Result = decltype(operate(T(), T()));
  constexpr Type kType = internal::Convert<Result>::kType;
  auto* const results = NewArray<std::conditional_t<kType == Type::kBool, int64_t, StoredAs<kType>>>();
  const auto* const left = static_cast<const T*>(a.data);
  const auto* const right = static_cast<const T*>(b.data);
  const size_t rows = rows_;
  size_t row = 0;
  if (a.mask != 0 && b.mask == 0) {
    constexpr size_t kInLine = 64 / sizeof(T);
    for (const T constant = right[0]; row + kInLine <= rows; row += kInLine) {
      FetchBeyond(left + row);
#pragma GCC unroll 8
      for (size_t i = 0; i < kInLine; ++i) results[row + i] = operate(left[row + i], constant);
    }
  }
  for (; row < rows; ++row) results[row] = operate(left[row & a.mask], right[row & b.mask]);
  return {kType, results};
}

void Calculator::Write(Values values, ValueView* views) const {
  const auto write = [views, rows = rows_, mask = values.mask](const auto* from, auto convert) {
#pragma GCC unroll 4
    for (size_t row = 0; row < rows; ++row) views[row] = convert(from[row & mask]);
  };
  if (values.type == Type::kBool) {
    write(static_cast<const int64_t*>(values.data), [](int64_t truth) { return truth != 0; });
  } else if (values.type == Type::kInt) {
    write(static_cast<const int64_t*>(values.data), std::identity());
  } else if (values.type == Type::kDouble) {
    write(static_cast<const double*>(values.data), std::identity());
  } else {
    write(static_cast<const ValueView*>(values.data), std::identity());
  }
}

Calculator::Values Calculator::AsViews(Values values) {
  if (!values.is_plain()) return values;
  auto* const views = NewArray<ValueView>();
  Write(values, views);
  return {Type::kAny, views};
}

// Lua compares an int with a double exactly, so one that would be rounded is refused.
Calculator::Values Calculator::AsDoubles(Values values) {
  if (values.type == Type::kDouble) return values;
  bool exact = true;
  const auto of_int = [&exact](int64_t number, int64_t /*same*/) {
    exact &= std::abs(static_cast<double>(number)) < 0x1p53;
    return static_cast<double>(number);
  };
  const auto of_any = [&](ValueView value, ValueView /*same*/) {
    exact &= value.is_number();
    return value.type() == Type::kInt ? of_int(value.as_int(), 0) : value.as_double();
  };
  Values doubles;
  if (values.type == Type::kInt) doubles = Zip<int64_t>(values, values, of_int);
  if (values.type == Type::kAny) doubles = Zip<ValueView>(values, values, of_any);
  return exact ? doubles : Values();
}

Calculator::Values Calculator::AsTruths(Values values) {
  if (values.type == Type::kBool) return values;
  values = AsViews(values);
  return Zip<ValueView>(values, values, [](ValueView value, ValueView /*same*/) { return IsTrue(value); });
}

Calculator::Values Calculator::AsTexts(Values values) {
  if (values.type == Type::kString) return values;
  values = AsViews(values);
  bool known = true;
  const Values texts = Zip<ValueView>(values, values, [&](ValueView value, ValueView /*same*/) -> std::string_view {
    if (value.type() == Type::kString) return value.text();
    known &= value.type() == Type::kInt;
    constexpr size_t kLongestInt = 20;
    char* const digits = scratch_.Allocate(kLongestInt);
    return {digits, std::to_chars(digits, digits + kLongestInt, value.as_int()).ptr};
  });
  return known ? texts : Values();
}

Calculator::Values Calculator::Arithmetic(Values a, Values b, auto on_ints, auto on_doubles) {
  if (a.type == Type::kInt && b.type == Type::kInt) return Zip<int64_t>(a, b, on_ints);
  // Where a column mixes the two kinds of number, some rows may have to give ints.
  constexpr bool kGivesInts = std::same_as<decltype(on_ints(1, 1)), int64_t>;
  if (kGivesInts && a.type != Type::kDouble && b.type != Type::kDouble) return {};
  return Zip<double>(AsDoubles(a), AsDoubles(b), on_doubles);
}

Calculator::Values Calculator::Divided(Values a, Values b, auto on_ints, auto on_doubles) {
  bool by_zero = false;
  const auto checked = [&](int64_t dividend, int64_t divisor) -> int64_t {
    by_zero |= divisor == 0;
    return divisor == 0 ? 0 : on_ints(dividend, divisor);
  };
  const Values results = Arithmetic(a, b, checked, on_doubles);
  return by_zero ? Values() : results;
}

Calculator::Values Calculator::Subtracted(Values a, Values b) {
  // Lua compiles `x - 0` as `x + 0`, which differs for -0.0.
  if (a.type == Type::kDouble && b.type == Type::kInt) {
    const std::span ints(static_cast<const int64_t*>(b.data), b.mask == 0 ? 1 : rows_);
    if (std::ranges::none_of(ints, std::identity())) return {};
  }
  return Arithmetic(a, b, kWrapping<std::minus<>>, std::minus());
}

Calculator::Values Calculator::Equal(Values a, Values b, bool wanted) {
  const auto test = [wanted](auto x, auto y) { return (x == y) == wanted; };
  if (a.type == b.type && a.is_plain())
    return a.type == Type::kDouble ? Zip<double>(a, b, test) : Zip<int64_t>(a, b, test);
  size_t compared = 0;
  const Values results = Zip<ValueView>(AsViews(a), AsViews(b), [wanted, &compared](ValueView x, ValueView y) {
    compared += x.has_text() && y.has_text() ? std::min(x.text().size(), y.text().size()) : 0;
    return compared <= kMostTextBytes && AreEqual(x, y) == wanted;
  });
  return compared <= kMostTextBytes ? results : Values();
}

// `a` where its truth is `first_if`, and otherwise `b`.
Calculator::Values Calculator::Chosen(size_t place, Values a, Values b, bool first_if) {
  if (a.type == Type::kBool && b.type == Type::kBool) {
    return first_if ? Zip<int64_t>(a, b, [](int64_t x, int64_t y) { return (x | y) != 0; })
                    : Zip<int64_t>(a, b, [](int64_t x, int64_t y) { return (x & y) != 0; });
  }
  const Values chosen = Zip<ValueView>(AsViews(a), AsViews(b), [first_if](ValueView x, ValueView y) {
    return std::array{y, x}[static_cast<size_t>(IsTrue(x) == first_if)];
  });
  return OfColumn(place, {Type::kAny, chosen.data}, rows_);
}

Calculator::Values Calculator::Joined(Values a, Values b, Arena& arena) {
  bool fits = true;
  const Values joined = Zip<ValueView>(AsTexts(a), AsTexts(b), [&](ValueView x, ValueView y) -> std::string_view {
    const size_t size = x.text().size() + y.text().size();
    fits &= arena.used() + size <= kMostTextBytes;
    if (!fits) return {};
    char* const text = arena.Allocate(size);
    CopyPadded(x.text(), text);
    CopyPadded(y.text(), text + x.text().size());
    return {text, size};
  });
  return fits ? joined : Values();
}

// Finds the narrowest type for the values.
Calculator::Values Calculator::OfColumn(size_t place, const Column& column, size_t rows) {
  if (column.nulls != nullptr) {
    auto* const views = NewArray<ValueView>();
    for (size_t row = 0; row < rows; ++row) views[row] = column[row];
    return OfColumn(place, {Type::kAny, views}, rows);
  }
  if (const Column plain = untaggers_[place](column, rows); plain.is_numbers()) return {plain.type, plain.data};
  const auto bit = [](Type type) { return 1U << static_cast<unsigned>(type); };
  unsigned types = 0;
  for (const ValueView value : std::span(column.views(), rows)) types |= bit(value.type());
  if (types >= bit(Type::kBytes)) return {};
  return {types == bit(Type::kString) ? Type::kString : Type::kAny, column.data};
}

Calculator::Values Calculator::OfTerm(size_t place, const Chunk& in, Arena& arena) {
  const Term& term = formula_.terms[place];
  const Values a = values_[term.left];
  const Values b = values_[term.right];
  switch (term.kind) {
    case Kind::kConstant: {
      const Values one = OfColumn(place, {Type::kAny, static_cast<const ValueView*>(&term.constant)}, 1);
      return {one.type, one.data, 0};
    }
    case Kind::kParameter:
      return OfColumn(place, in[term.parameter], rows_);
    case Kind::kOther:
      return {};
    case Kind::kNot: {
      const Values truths = AsTruths(a);
      return Zip<int64_t>(truths, truths, [](int64_t truth, int64_t /*same*/) { return truth == 0; });
    }
    case Kind::kNegate:
      return Arithmetic(
          a, b, [](int64_t x, int64_t /*same*/) { return kWrapping<std::minus<>>(0, x); },
          [](double x, double /*same*/) { return -x; });
    case Kind::kLength:
      if (a.type != Type::kString) return {};
      return Zip<ValueView>(a, b, [](ValueView text, ValueView /*same*/) { return std::ssize(text.text()); });
    case Kind::kOr:
    case Kind::kAnd:
      return Chosen(place, a, b, term.kind == Kind::kOr);
    case Kind::kEqual:
    case Kind::kUnequal:
      return Equal(a, b, term.kind == Kind::kEqual);
    case Kind::kLess:
      return Arithmetic(a, b, std::less(), std::less());
    case Kind::kAtMost:
      return Arithmetic(a, b, std::less_equal(), std::less_equal());
    case Kind::kGreater:
      return Arithmetic(a, b, std::greater(), std::greater());
    case Kind::kAtLeast:
      return Arithmetic(a, b, std::greater_equal(), std::greater_equal());
    case Kind::kJoin:
      return Joined(a, b, arena);
    case Kind::kAdd:
      return Arithmetic(a, b, kWrapping<std::plus<>>, std::plus());
    case Kind::kSubtract:
      return Subtracted(a, b);
    case Kind::kMultiply:
      return Arithmetic(a, b, kWrapping<std::multiplies<>>, std::multiplies());
    case Kind::kDivide:
      return Zip<double>(AsDoubles(a), AsDoubles(b), std::divides());
    case Kind::kFloorDivide:
      return Divided(a, b, FloorQuotient, [](double x, double y) { return std::floor(x / y); });
    case Kind::kRemainder:
      return Divided(
          a, b, [](int64_t x, int64_t y) { return y == -1 ? 0 : WithSignOf(y, x % y); },
          [](double x, double y) { return WithSignOf(y, std::fmod(x, y)); });
  }
  return {};
}

// Both sides of `and` and `or` are worked out. That changes nothing, as one that might fail ends the attempt.
bool Calculator::Calculate(const Chunk& in, Arena& arena) {
  rows_ = in.rows;
  scratch_.Clear();
  for (size_t place = 0; place < values_.size(); ++place) {
    values_[place] = OfTerm(place, in, arena);
    if (values_[place].type == Type::kNull) return false;
  }
  return true;
}

void Calculator::WriteResult(size_t result, ValueView* values) const {
  Write(values_[formula_.results[result]], values);
}

void Calculator::SelectTrue(Buffer<uint32_t>& kept) {
  const Values truths = AsTruths(values_[formula_.results[0]]);
  kept.reserve(rows_);
  kept.resize(SelectNumbers(static_cast<const int64_t*>(truths.data), rows_, 0, kGreater, kept.data()));
}

}  // namespace trident::lua
