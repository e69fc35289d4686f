#include <algorithm>
#include <array>

#include "trident/builtins.h"
#include "trident/data/column_loops.h"
#include "trident/functions/select.h"
#include "trident/functions/unary.h"
#include "trident/text/message.h"

namespace trident {
namespace {

using internal::Select;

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

class Comparison final : public Kernel {
 public:
  Comparison(uint8_t accepted, Value bar) : accepted_(accepted), bar_(std::move(bar)) {}

  Progress Process(const Chunk& in, Output& out) override {
    const Column column = untag_(in[0], in.rows);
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
    return Progress::kDone;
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
  Untagger untag_;
};

// Drops those of the rows kept so far for which `drop(row)` holds.
void Narrow(Buffer<uint32_t>& kept, auto drop) {
  kept.resize(std::remove_if(kept.begin(), kept.end(), drop) - kept.begin());
}

void KeepNotNull(const Chunk& in, Output& out) {
  Buffer<uint32_t>& kept = out.origins();
  if (in[0].is_numbers() && in[0].nulls == nullptr) {
    kept.resize(in.rows);
    SelectAll(in.rows, kept.data());
  } else if (in[0].is_numbers()) {
    Select(in.rows, out, [nulls = in[0].nulls](size_t row) { return !nulls[row]; });
  } else {
    Select(in.rows, out, [values = in[0].views()](size_t row) {
      FetchBeyond(values + row);
      return !values[row].is_null();
    });
  }
  for (const Column& column : in.columns.subspan(1)) Narrow(kept, [&](uint32_t row) { return column[row].is_null(); });
}

class Equality final : public Kernel {
 public:
  Progress Process(const Chunk& in, Output& out) override {
    const Column first = untag_first_(in[0], in.rows);
    const Column last = untag_last_(in.columns.back(), in.rows);
    Buffer<uint32_t>& kept = out.origins();
    if (first.type == Type::kInt && last.type == Type::kInt && first.nulls == nullptr && last.nulls == nullptr) {
      kept.reserve(in.rows);
      kept.resize(SelectEqual(first.ints(), last.ints(), in.rows, kept.data()));
    } else {
      first.Visit([&](auto firsts) {
        last.Visit([&](auto lasts) { Select(in.rows, out, [=](size_t row) { return firsts[row] == lasts[row]; }); });
      });
    }
    for (size_t field = 1; field + 1 < in.columns.size(); ++field) {
      Narrow(kept, [&](uint32_t row) { return in[field][row] != first[row]; });
    }
    return Progress::kDone;
  }

 private:
  Untagger untag_first_;
  Untagger untag_last_;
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

// A filter of one field or more.
Predicate OfSeveral(std::string name, decltype(BoundFunction::make) make) {
  return Predicate({std::move(name), false, [make = std::move(make)](const Binding& binding) {
                      binding.ExpectIn(std::max<size_t>(binding.in.size(), 1));
                      return BoundFunction{.shape = Shape::kFilter, .make = make};
                    }});
}

}  // namespace

Predicate NotNull() { return OfSeveral("not_null", MakeStateless(&KeepNotNull)); }

Predicate Equals() {
  return OfSeveral("equals", [](Lane& /*lane*/) { return std::make_unique<Equality>(); });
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
                                           .make = [accepted = Accepted(op), value](Lane& /*lane*/) {
                                             return std::make_unique<Comparison>(accepted, value);
                                           }};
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
