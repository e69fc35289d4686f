#include "trident/builtins.h"
#include "trident/data/column_loops.h"

namespace trident {
namespace {

class Exploder final : public Kernel {
 public:
  Progress Process(const Chunk& in, Output& out) override {
    const ValueView* const lists = in[0].views();
    const size_t most = std::min<size_t>(out.room(), kNoRow) + next_;
    size_t found = 0;
    size_t end = row_;
    for (; end < in.rows && found <= most; ++end) found += ItemsOf(lists[end]).size();
    const size_t count = std::min(found, most) - next_;
    ValueView* item = out[0].Extend<ValueView>(count);
    const ValueView* const last = item + count;
    uint32_t* origin = out.origins().Extend(count);
    size_t next = next_;
    for (uint32_t row = row_; row < end; ++row, next = 0) {
      FetchAhead({lists, in.rows}, row);
      for (const std::span<const ValueView> items = lists[row].items(); next < items.size(); ++next) {
        if (item == last) {
          row_ = row;
          next_ = next;
          return Progress::kMore;
        }
        *item++ = items[next];
        *origin++ = row;
      }
    }
    row_ = next_ = 0;
    return Progress::kDone;
  }

 private:
  // Null has none.
  static std::span<const ValueView> ItemsOf(ValueView list) {
    if (list.type() != Type::kList && !list.is_null()) internal::ThrowWrongType(Type::kList, list);
    return list.items();
  }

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
