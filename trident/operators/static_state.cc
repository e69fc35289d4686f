#include "trident/operators/operators.h"
#include "trident/text/message.h"

namespace trident {
namespace {

class LookUp final : public Kernel {
 public:
  explicit LookUp(const StaticState::LookUp& look_up) : look_up_(look_up) {}

  Progress Process(const Chunk& in, Output& out) override {
    keys_.clear();
    for (size_t row = 0; row < in.rows; ++row) keys_.emplace_back(in.columns, row);
    const std::vector<Row> found = look_up_(keys_);
    if (found.size() != in.rows) {
      throw Error(Cat("the look-up returned ", Counted(found.size(), "row"), " for ", Counted(in.rows, "key")));
    }
    for (const Row& row : found) {
      if (!row.empty() && row.size() != out.width()) {
        throw Error(Cat("the look-up returned ", Counted(row.size(), "value"), " for ", Counted(out.width(), "field")));
      }
      for (size_t field = 0; field < out.width(); ++field) {
        out[field].Add(row.empty() ? ValueView() : out.arena().Copy(row[field]));
      }
    }
    return Progress::kDone;
  }

 private:
  const StaticState::LookUp& look_up_;
  std::vector<Tuple> keys_;
};

}  // namespace

Function LookUpFunction(const StaticState& state) {
  return Function({"a static state", true, [state](const Binding& binding) {
                     return BoundFunction{.types = std::vector(binding.out.size(), Type::kAny),
                                          .make = [look_up = state.bind(binding)](Lane& /*lane*/) {
                                            return std::make_unique<LookUp>(look_up);
                                          }};
                   }});
}

}  // namespace trident
