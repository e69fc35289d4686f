#include "trident/functions/constant.h"

#include <chrono>

#include "trident/builtins.h"
#include "trident/functions/unary.h"

namespace trident {

void Fill(ColumnBuilder& column, size_t rows, ValueView value) {
  if (!Column{column.type()}.is_numbers()) {
    std::fill_n(column.Extend<ValueView>(rows), rows, value);
  } else if (value.type() == Type::kInt) {
    std::fill_n(column.Extend<int64_t>(rows), rows, value.as_int());
  } else {
    for (size_t row = 0; row < rows; ++row) column.Add(value);
  }
}

BoundFunction Constants(Row values, std::vector<Type> types) {
  return {.types = std::move(types), .make = MakeStateless([values = std::move(values)](const Chunk& in, Output& out) {
                                       for (size_t field = 0; field < values.size(); ++field)
                                         Fill(out[field], in.rows, values[field]);
                                     })};
}

Function Constant(Value value) {
  return Function({"constant", false, [value = std::move(value)](const Binding& binding) {
                     binding.ExpectOut(1);
                     return Constants({value}, {value.type()});
                   }});
}

Function Now() {
  return Function({"now", false, [](const Binding& binding) {
                     binding.ExpectOut(1);
                     return BoundFunction{.types = {Type::kInt},
                                          .make = MakeStateless([](const Chunk& in, Output& out) {
                                            const auto now = std::chrono::system_clock::now().time_since_epoch();
                                            Fill(out[0], in.rows,
                                                 std::chrono::duration_cast<std::chrono::milliseconds>(now).count());
                                          })};
                   }});
}

}  // namespace trident
