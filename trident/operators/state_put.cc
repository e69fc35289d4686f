#include "trident/operators/operators.h"
#include "trident/operators/state_write.h"
#include "trident/text/message.h"

namespace trident {
namespace {

class Put final : public StateWrite {
 public:
  Put(Run& run, std::span<const Type> in, const WriteTarget& target, StateShape shape)
      : StateWrite(run, in, target), shape_(shape) {}

 private:
  void Write(Lane& /*lane*/) override {
    Layer& written = layer();
    ForEachSlice(run_, rows(), [&](const Chunk& in, size_t /*first*/) {
      const std::span<const uint32_t> ids = Open(in.Fields(0, shape_.key_fields));
      for (size_t row = 0; row < in.rows; ++row) {
        written.Set(ids[row], [&](size_t field) { return in[shape_.key_fields + field][row]; });
      }
    });
  }

  Chunk Results() override { return rows().Fields(shape_.key_fields + shape_.value_fields); }

  StateShape shape_;
};

}  // namespace

Flow AddStatePut(Graph& graph, const Flow& flow, const std::string& state, const std::optional<Fields>& keys) {
  const Flow key = flow.Only(keys ? Names(*keys) : Names(flow.names).first(std::min<size_t>(flow.names.size(), 1)));
  const Flow value = flow.Without(key.names);
  const StateShape shape{key.ids.size(), value.ids.size()};
  const WriteTarget target = PlanWrite(graph, state, shape, key.names, value.names);
  Flow after = graph.AddBreaker(
      {.label = Cat("put ", Listed(value.names), " into ", Quote(state), " by ", Listed(key.names)),
       .inputs = {{flow.node, Concat(key.ids, value.ids), flow.ids}}},
      {},
      [target, shape](Run& run, std::span<const Type> in) { return std::make_unique<Put>(run, in, target, shape); });
  after.names = flow.names;
  return after;
}

}  // namespace trident
