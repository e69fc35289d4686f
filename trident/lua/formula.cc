#include "trident/lua/formula.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "absl/strings/ascii.h"
#include "trident/data/digits.h"
#include "trident/text.h"

namespace trident::lua {
namespace {

using Kind = Term::Kind;

constexpr size_t kMostTokens = 100;

// The start of a comment is a token, which no rule takes.
constexpr LazyRE2 kToken = {
    R"re(\s*([A-Za-z_]\w*|\d[\d.]*[eE][-+]\d+|\d[\w.]*|"[^"\\]*"|'[^'\\]*'|\.\.|--|//|[=~<>]=|[-+*/%<>#(),.])\s*)re"};

struct Operator {
  std::string_view token;
  Kind kind;
  int priority;
};

// As in section 3.4.8 of Lua's manual. Joining is associative, so it too is taken from the left.
constexpr int kUnaryPriority = 7;
constexpr std::array<Operator, 3> kUnary = {{{"not", Kind::kNot}, {"-", Kind::kNegate}, {"#", Kind::kLength}}};
constexpr std::array<Operator, 15> kBinary = {{{"or", Kind::kOr, 1},
                                               {"and", Kind::kAnd, 2},
                                               {"==", Kind::kEqual, 3},
                                               {"~=", Kind::kUnequal, 3},
                                               {"<", Kind::kLess, 3},
                                               {"<=", Kind::kAtMost, 3},
                                               {">", Kind::kGreater, 3},
                                               {">=", Kind::kAtLeast, 3},
                                               {"..", Kind::kJoin, 4},
                                               {"+", Kind::kAdd, 5},
                                               {"-", Kind::kSubtract, 5},
                                               {"*", Kind::kMultiply, 6},
                                               {"/", Kind::kDivide, 6},
                                               {"//", Kind::kFloorDivide, 6},
                                               {"%", Kind::kRemainder, 6}}};

bool IsName(std::string_view token) { return !token.empty() && (absl::ascii_isalpha(token[0]) || token[0] == '_'); }

std::optional<Value> ConstantOf(std::string_view token) {
  if (token == "nil") return Value();
  if (token == "true" || token == "false") return token == "true";
  if (token.starts_with('"') || token.starts_with('\'')) return token.substr(1, token.size() - 2);
  if (token.empty() || !absl::ascii_isdigit(token[0])) return std::nullopt;
  if (const auto whole = ParseNumber<int64_t>(token)) return *whole;
  return ParseNumber<double>(token);
}

class Reader {
 public:
  Reader(std::span<const std::string> tokens, std::span<const std::string> parameters, ValueView with)
      : tokens_(tokens), parameters_(parameters), with_(with) {}

  std::optional<Formula> Read() && {
    if (!Take("return")) return std::nullopt;
    do {
      formula_.results.push_back(Expression(0));
    } while (Take(","));
    return understood_ && tokens_.empty() ? std::optional(std::move(formula_)) : std::nullopt;
  }

 private:
  std::string_view Next() {
    if (tokens_.empty()) return {};
    return std::exchange(tokens_, tokens_.subspan(1))[0];
  }

  bool Take(std::string_view token) { return !tokens_.empty() && tokens_[0] == token && !Next().empty(); }

  size_t Add(Term term) {
    formula_.terms.push_back(std::move(term));
    return formula_.terms.size() - 1;
  }

  // With operators of a priority above `above`.
  size_t Expression(int above) {
    size_t left = Operand();
    while (true) {
      const auto* found = std::ranges::find_if(
          kBinary, [&](const Operator& binary) { return binary.priority > above && Take(binary.token); });
      if (found == kBinary.end()) return left;
      left = Add({found->kind, left, Expression(found->priority)});
    }
  }

  size_t Operand() {
    for (const Operator& unary : kUnary) {
      if (!Take(unary.token)) continue;
      const size_t operand = Expression(kUnaryPriority);
      return Add({unary.kind, operand, operand});
    }
    if (Take("(")) {
      const size_t inner = Expression(0);
      understood_ &= Take(")");
      return inner;
    }
    const std::string_view token = Next();
    if (std::optional<Value> constant = ConstantOf(token)) return Add({.constant = *std::move(constant)});
    return Add(Named(token));
  }

  Term Named(std::string_view name) {
    understood_ &= IsName(name);
    const auto parameter = std::ranges::find(parameters_, name);
    const bool is_parameter = parameter != parameters_.end();
    ValueView setting = name == "with" && !is_parameter ? with_ : ValueView();
    bool indexed = false;
    for (; Take("."); indexed = true) setting = setting.Find(Next());
    if (is_parameter && !indexed) {
      return {.kind = Kind::kParameter, .parameter = static_cast<size_t>(parameter - parameters_.begin())};
    }
    return setting.is_null() || !indexed ? Term{Kind::kOther} : Term{.constant = setting};
  }

  std::span<const std::string> tokens_;
  std::span<const std::string> parameters_;
  ValueView with_;
  Formula formula_;
  bool understood_ = true;
};

}  // namespace

std::optional<Formula> ReadFormula(const std::string& body, std::span<const std::string> parameters, ValueView with) {
  std::vector<std::string> tokens;
  for (re2::StringPiece rest = body; !rest.empty();) {
    if (tokens.size() == kMostTokens || !RE2::Consume(&rest, *kToken, &tokens.emplace_back())) return std::nullopt;
  }
  return IsUtf8(body) ? Reader(tokens, parameters, with).Read() : std::nullopt;
}

}  // namespace trident::lua
