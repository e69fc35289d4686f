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

// A function of one value: `convert(value, arena)`, which is not called for null and gives a value of type kOut.
template <Type kOut, typename Convert>
Function Unary(std::string name, Type takes, Convert convert, size_t cost = 1) {
  const auto body = [convert](const Chunk& in, Output& out) {
    in[0].Visit([&, rows = in.rows](auto values) {
      auto* results = out[0].Extend<StoredAs<kOut>>(rows);
      for (size_t row = 0; row < rows; ++row) {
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

// Keeps the rows for which `keep(row)` holds, with no branch on the outcome.
template <typename Keep>
void Select(size_t rows, Output& out, Keep keep) {
  uint32_t* const kept = out.origins().Extend(rows);
  size_t count = 0;
  for (uint32_t row = 0; row < rows; ++row) {
    kept[count] = row;
    count += static_cast<size_t>(keep(row));
  }
  out.origins().resize(count);
}

}  // namespace trident
