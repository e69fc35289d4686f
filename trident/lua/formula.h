// Most scripts only return a formula of their parameters, such as `price * count > with.least`. Calling the
// interpreter costs twenty times as much as such a formula, so it is worked out a column at a time instead.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "trident/value.h"

namespace trident::lua {

struct Term {
  enum class Kind : uint8_t {
    // These have no operands. Only the interpreter knows what kOther stands for.
    kConstant,
    kParameter,
    kOther,
    // These have one, which is both `left` and `right`.
    kNot,
    kNegate,
    kLength,
    // These have two.
    kOr,
    kAnd,
    kEqual,
    kUnequal,
    kLess,
    kAtMost,
    kGreater,
    kAtLeast,
    kJoin,
    kAdd,
    kSubtract,
    kMultiply,
    kDivide,
    kFloorDivide,
    kRemainder,
  };

  Kind kind = Kind::kConstant;
  // The places of earlier terms.
  size_t left = 0;
  size_t right = 0;
  size_t parameter = 0;
  Value constant;
};

struct Formula {
  std::vector<Term> terms;
  // The places of the terms that are returned.
  std::vector<size_t> results;
};

// Empty unless `body` is a short `return` with no call in it, which therefore gives one row and cannot run long. That
// does not depend on the other arguments. It does not check that `body` is valid Lua.
std::optional<Formula> ReadFormula(const std::string& body, std::span<const std::string> parameters = {},
                                   ValueView with = {});

}  // namespace trident::lua
