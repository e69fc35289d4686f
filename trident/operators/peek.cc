#include "trident/execution/run.h"
#include "trident/execution/run_pool.h"
#include "trident/operators/operators.h"
#include "trident/text/message.h"

namespace trident {
namespace {

using See = std::function<void(Tuple)>;

class Peek final : public Kernel {
 public:
  explicit Peek(See see) : see_(std::move(see)) {}

  Progress Process(const Chunk& in, Output& out) override {
    for (size_t row = 0; row < in.rows; ++row) {
      out.CheckStop();
      see_(Tuple(in.columns, row));
    }
    return Progress::kDone;
  }

 private:
  See see_;
};

Function Peeking(std::function<See(const Host&)> see_for) {
  return Function({"at", true, [see_for = std::move(see_for)](const Binding& /*binding*/) {
                     return BoundFunction{
                         .make = [see_for](Lane& lane) { return std::make_unique<Peek>(see_for(lane.run().host())); }};
                   }});
}

}  // namespace

Function PeekFunction(const See& see) {
  return Peeking([shared = std::make_shared<const See>(see)](const Host& /*host*/) { return See(std::cref(*shared)); });
}

Function PeekFunction(const std::string& label) {
  return Peeking([prefix = Cat("peek ", Quote(label), ": ")](const Host& host) {
    return [prefix, &host](Tuple row) {
      std::vector<ValueView> values(row.size());
      for (size_t field = 0; field < row.size(); ++field) values[field] = row[field];
      host.log(prefix + ToJson(ValueView::List(values)));
    };
  });
}

}  // namespace trident
