// The loops that built-in functions and filters share.
#pragma once

#include <string>
#include <utility>

#include "trident/function.h"

namespace trident {

// A kernel that keeps nothing between chunks: `process(in, out)`.
template <typename Body>
class Stateless final : public Kernel {
 public:
  explicit Stateless(const Body& body) : body_(body) {}

  Progress Process(const Chunk& in, Output& out) override {
    body_(in, out);
    return Progress::kDone;
  }

 private:
  const Body& body_;
};

template <typename Body>
auto MakeStateless(Body body) {
  return [body = std::move(body)](Lane& /*lane*/) -> std::unique_ptr<Kernel> {
    return std::make_unique<Stateless<Body>>(body);
  };
}

// A function of one value: `convert(value, arena)`, which is not called for null and gives a value of type kOut. Tagged
// values first go to `quick(values, results, arena)`, if there is one, which does the same for some leading ones and
// returns their number.
template <Type kOut, typename Convert, typename Quick = std::nullptr_t>
Function Unary(std::string name, Type takes, Convert convert, size_t cost = 1, [[maybe_unused]] Quick quick = {}) {
  const auto body = [=](const Chunk& in, Output& out) {
    in[0].Visit([&, rows = in.rows](auto values) {
      auto* results = out[0].Extend<StoredAs<kOut>>(rows);
      for (size_t row = 0; row < rows; ++row) {
        if constexpr (!std::is_null_pointer_v<Quick> && std::is_pointer_v<decltype(values)>) {
          row += quick(std::span(values + row, rows - row), results + row, out.arena());
          if (row == rows) break;
        }
        if (const ValueView value = values[row]; value.is_null()) {
          out[0].SetNull(row);
        } else {
          results[row] = convert(value, out.arena());
        }
      }
    });
  };
  return Function({std::move(name), false, [takes, body, cost](const Binding& binding) {
                     binding.ExpectIn(1);
                     binding.ExpectOut(1);
                     binding.ExpectType(0, takes);
                     return BoundFunction{.types = {kOut}, .make = MakeStateless(body), .cost = cost};
                   }});
}

}  // namespace trident
