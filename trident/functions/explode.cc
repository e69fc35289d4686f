#include "trident/builtins.h"

namespace trident {
namespace {

class Exploder final : public Kernel {
 public:
  Progress Process(const Chunk& in, Output& out) override {
    for (; row_ < in.rows; ++row_, next_ = 0) {
      const ValueView list = in[0].views()[row_];
      if (list.is_null()) continue;
      if (list.type() != Type::kList) internal::ThrowWrongType(Type::kList, list);
      const size_t count = std::min(list.items().size() - next_, out.room());
      std::ranges::copy(list.items().subspan(next_, count), out[0].Extend<ValueView>(count));
      out.origins().resize(out[0].size(), row_);
      next_ += count;
      if (next_ < list.items().size()) return Progress::kMore;
    }
    row_ = 0;
    return Progress::kDone;
  }

 private:
  uint32_t row_ = 0;
  size_t next_ = 0;
};

}  // namespace

Function Explode() {
  return Function({"explode", false, [](const Binding& binding) {
                     binding.ExpectIn(1);
                     binding.ExpectOut(1);
                     binding.ExpectType(0, Type::kList);
                     return BoundFunction{.types = {Type::kAny}, .shape = Shape::kMany, .make = [](Lane& /*lane*/) {
                                            return std::make_unique<Exploder>();
                                          }};
                   }});
}

}  // namespace trident
