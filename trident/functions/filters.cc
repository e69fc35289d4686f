#include <algorithm>
#include <array>

#include "trident/builtins.h"
#include "trident/functions/select.h"
#include "trident/functions/unary.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// The outcomes that an operator accepts.
uint8_t Accepted(const std::string& op) {
  constexpr std::array<std::string_view, 7> kByBits = {"", "<", "==", "<=", ">", "!=", ">="};
  const auto* found = std::find(kByBits.begin() + 1, kByBits.end(), op);
  if (found == kByBits.end()) throw Error(Cat("no operator ", Quote(op), "; there are == != < <= > >="));
  return found - kByBits.begin();
}

bool SameKind(Type a, Type b) {
  const auto kind = [](Type type) {
    return type == Type::kDouble ? Type::kInt : type == Type::kBytes ? Type::kString : type;
  };
  return kind(a) == kind(b);
}

class Comparison {
 public:
  Comparison(uint8_t accepted, Value bar) : accepted_(accepted), bar_(std::move(bar)) {}

  void operator()(const Chunk& in, Output& out) const {
    const Column& column = in[0];
    const bool plain = column.nulls == nullptr;
    Buffer<uint32_t>& kept = out.origins();
    kept.reserve(in.rows);
    if (plain && column.type == Type::kInt && bar_.type() == Type::kInt) {
      kept.resize(SelectNumbers(column.ints(), in.rows, bar_.as_int(), accepted_, kept.data()));
    } else if (plain && column.type == Type::kDouble && IsExactDouble(bar_)) {
      kept.resize(SelectNumbers(column.doubles(), in.rows, bar_.as_number(), accepted_, kept.data()));
    } else {
      SelectEach(in, out);
    }
  }

 private:
  static bool IsExactDouble(ValueView value) { return value.is_number() && std::abs(value.as_number()) < 0x1p53; }

  void SelectEach(const Chunk& in, Output& out) const {
    in[0].Visit([&](auto values) {
      const uint8_t accepted = accepted_;
      const ValueView bar = bar_;
      const auto select = [&](Type usual, auto outcome) {
        Select(in.rows, out, [&](size_t row) {
          const ValueView value = values[row];
          return value.type() == usual ? (accepted & outcome(value)) != 0 : Unusual(value);
        });
      };
      const auto outcome = [](auto a, auto b) {
        return 1 << (static_cast<int>(!(a < b)) + static_cast<int>(!(a <= b)));
      };
      if (bar.type() == Type::kInt && in[0].type != Type::kDouble) {
        select(Type::kInt, [&](ValueView value) { return outcome(value.as_int(), bar.as_int()); });
      } else if (IsExactDouble(bar)) {
        select(Type::kDouble,
               [&, number = bar.as_number()](ValueView value) { return outcome(value.as_double(), number); });
      } else if (bar.has_text() && !orders()) {
        select(Type::kString, [&](ValueView value) { return value.text() == bar.text() ? kEqual : kLess; });
      } else if (bar.has_text()) {
        select(Type::kString, [&](ValueView value) { return outcome(value.text().compare(bar.text()), 0); });
      } else {
        select(Type::kAny, [](ValueView /*value*/) { return 0; });
      }
    });
  }

  bool orders() const { return accepted_ != kEqual && accepted_ != (kLess | kGreater); }

  [[gnu::noinline]] bool Unusual(ValueView value) const {
    if (value.is_null()) return false;
    if (orders() && !SameKind(value.type(), bar_.type())) {
      throw Error(Cat("cannot order ", Describe(value), " against ", Describe(bar_)));
    }
    const bool texts = value.has_text() && bar_.has_text();
    return (accepted_ >> ((texts ? Compare(value.text(), bar_.text()) : Compare(value, bar_)) + 1) & 1) != 0;
  }

  uint8_t accepted_;
  Value bar_;
};

class Negation final : public Kernel {
 public:
  explicit Negation(std::unique_ptr<Kernel> kept) : kept_(std::move(kept)) {}

  Progress Process(const Chunk& in, Output& out) override {
    kept_->Process(in, out);
    keep_.assign(in.rows, 1);
    for (const uint32_t row : out.origins()) keep_[row] = 0;
    out.origins().clear();
    Select(in.rows, out, [keep = keep_.data()](size_t row) { return keep[row]; });
    return Progress::kDone;
  }

 private:
  std::unique_ptr<Kernel> kept_;
  std::vector<uint8_t> keep_;
};

template <typename Body>
Predicate OfSeveral(std::string name, size_t least, Body body) {
  return Predicate({std::move(name), false, [least, body](const Binding& binding) {
                      binding.ExpectIn(std::max(binding.in.size(), least));
                      return BoundFunction{.shape = Shape::kFilter, .make = MakeStateless(body)};
                    }});
}

}  // namespace

Predicate NotNull() {
  return OfSeveral("not_null", 1, [](const Chunk& in, Output& out) {
    Buffer<uint32_t>& kept = out.origins();
    if (in[0].is_numbers() && in[0].nulls == nullptr) {
      kept.resize(in.rows);
      SelectAll(in.rows, kept.data());
    } else {
      in[0].Visit([&](auto values) { Select(in.rows, out, [values](size_t row) { return !values[row].is_null(); }); });
    }
    for (const Column& column : in.columns.subspan(1)) {
      kept.resize(std::remove_if(kept.begin(), kept.end(), [&](uint32_t row) { return column[row].is_null(); }) -
                  kept.begin());
    }
  });
}

Predicate Equals() {
  return OfSeveral("equals", 1, [](const Chunk& in, Output& out) {
    in[0].Visit([&](auto firsts) {
      in.columns.back().Visit(
          [&](auto lasts) { Select(in.rows, out, [=](size_t row) { return firsts[row] == lasts[row]; }); });
    });
    Buffer<uint32_t>& kept = out.origins();
    for (size_t field = 1; field + 1 < in.columns.size(); ++field) {
      const auto differs = [&](uint32_t row) { return in[field][row] != in[0][row]; };
      kept.resize(std::remove_if(kept.begin(), kept.end(), differs) - kept.begin());
    }
  });
}

Predicate CompareTo(std::string op, Value value) {
  return Predicate({"compare", false, [op = std::move(op), value = std::move(value)](const Binding& binding) {
                      binding.ExpectIn(1);
                      if (value.is_null()) throw Error("nothing compares with null; use `not_null`");
                      const Type held = binding.types[0];
                      if (held != Type::kAny && held != Type::kNull && !SameKind(held, value.type())) {
                        throw Error(Cat("the field ", Quote(binding.in[0]), " holds ", TypeName(held),
                                        ", which does not compare with ", TypeName(value.type()),
                                        "; convert the field, or write the value as ", TypeName(held)));
                      }
                      return BoundFunction{.shape = Shape::kFilter,
                                           .make = MakeStateless(Comparison(Accepted(op), value))};
                    }});
}

Predicate Negate(Predicate predicate) {
  return Predicate(
      {"not " + predicate.name, predicate.blocks, [bind = std::move(predicate.bind)](const Binding& binding) {
         BoundFunction bound = bind(binding);
         bound.make = [make = std::move(bound.make)](Lane& lane) { return std::make_unique<Negation>(make(lane)); };
         return bound;
       }});
}

}  // namespace trident
