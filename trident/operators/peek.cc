#include "trident/operators/operators.h"
#include "trident/text/log.h"
#include "trident/text/message.h"

namespace trident {
namespace {

using See = std::function<void(Tuple)>;

class Peek final : public Kernel {
 public:
  explicit Peek(const See& see) : see_(see) {}

  Progress Process(const Chunk& in, Output& out) override {
    for (size_t row = 0; row < in.rows; ++row) {
      out.CheckStop();
      see_(Tuple(in.columns, row));
    }
    return Progress::kDone;
  }

 private:
  const See& see_;
};

}  // namespace

Function PeekFunction(const See& see) {
  return Function({"at", true, [see](const Binding& /*binding*/) {
                     return BoundFunction{.make = [see](Lane& /*lane*/) { return std::make_unique<Peek>(see); }};
                   }});
}

Function PeekFunction(const std::string& label) {
  return PeekFunction([prefix = Cat("peek ", Quote(label), ": ")](Tuple row) {
    std::vector<ValueView> values(row.size());
    for (size_t field = 0; field < row.size(); ++field) values[field] = row[field];
    Log(prefix + ToJson(ValueView::List(values)));
  });
}

}  // namespace trident
