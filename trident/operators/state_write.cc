#include "trident/operators/state_write.h"

namespace trident {

WriteTarget PlanWrite(Graph& graph, const std::string& state, std::optional<StateShape> shape) {
  const size_t index = graph.states().Find(state);
  if (shape) graph.states().AddWriter(index, *shape);
  graph.traits().uses_state = true;
  ++graph.traits().state_writes;
  return {index, shape};
}

std::span<const uint32_t> StateWrite::Open(const Chunk& keys) {
  const std::span<const Entry> entries = reader_.Find(run_.transaction().ReadCommitted(target_.state), keys);
  Layer& written = layer();
  size_t known = written.size();
  ids_.resize(keys.rows);
  written.Insert(keys, reader_.scratch(), ids_.data());
  for (size_t row = 0; row < keys.rows; ++row) {
    if (ids_[row] == known) written.Borrow(known++, entries[row]);
  }
  return ids_;
}

Work StateWrite::Finish(size_t round, Lane& lane) {
  if (round == 0) return collected_.Join();
  if (rows().rows == 0) return {};
  const Chunk keys = rows().Fields(0, target_.shape.value_or(StateShape()).key_fields);
  if (!run_.transaction().Lock(target_.state, target_.shape ? &keys : nullptr, lane)) return {Progress::kWaiting};
  Write(lane);
  return {};
}

}  // namespace trident
