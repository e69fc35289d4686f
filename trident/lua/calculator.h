#pragma once

#include <vector>

#include "trident/functions/select.h"
#include "trident/internal/output.h"
#include "trident/lua/formula.h"

namespace trident::lua {

// Works out a formula for a chunk of rows, exactly as Lua would, or not at all.
class Calculator {
 public:
  // `formula` outlives it.
  Calculator(const Formula& formula, Budget& budget);

  // Returns false if some row needs the interpreter: for an error, a table, bytes, a conversion between text and
  // numbers, or an order of texts. New texts are made in `arena`.
  bool Calculate(const Chunk& in, Arena& arena);

  // These are for after Calculate has succeeded.
  void WriteResult(size_t result, ValueView* values) const;
  // The rows whose first result is neither false nor nil.
  void SelectTrue(Buffer<uint32_t>& kept);

 private:
  // The values of a term.
  struct Values {
    bool is_plain() const { return type == Type::kBool || type == Type::kInt || type == Type::kDouble; }

    // Bools and ints are arrays of int64_t, doubles of double, and strings and kAny of ValueView. Those that could not
    // be worked out have the type kNull.
    Type type = Type::kNull;
    const void* data = nullptr;
    // For row numbers. It is 0 for a constant, which is held once.
    size_t mask = SIZE_MAX;
  };

  template <typename T>
  T* NewArray();
  template <typename T, typename Operate>
  Values Zip(Values a, Values b, Operate operate);

  Values OfTerm(size_t place, const Chunk& in, Arena& arena);
  Values OfColumn(size_t place, const Column& column, size_t rows);

  void Write(Values values, ValueView* views) const;
  Values AsViews(Values values);
  Values AsDoubles(Values values);
  Values AsTruths(Values values);
  Values AsTexts(Values values);

  Values Arithmetic(Values a, Values b, auto on_ints, auto on_doubles);
  Values Divided(Values a, Values b, auto on_ints, auto on_doubles);
  Values Subtracted(Values a, Values b);
  Values Equal(Values a, Values b, bool wanted);
  Values Chosen(size_t place, Values a, Values b, bool first_if);
  Values Joined(Values a, Values b, Arena& arena);

  const Formula& formula_;
  Arena scratch_;
  size_t rows_ = 0;
  // One of each for every term.
  std::vector<Values> values_;
  std::vector<Untagger> untaggers_;
};

}  // namespace trident::lua
