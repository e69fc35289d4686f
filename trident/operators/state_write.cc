#include "trident/operators/state_write.h"

#include "trident/execution/run_pool.h"
#include "trident/operators/state_use.h"
#include "trident/text/message.h"

namespace trident {

WriteTarget PlanWrite(Graph& graph, const std::string& state, std::optional<StateShape> shape, Names keys,
                      Names values) {
  const size_t index = graph.states().Find(state);
  if (StateSpec& spec = graph.states().specs()[index]; !spec.shape && shape) {
    spec.value_names.assign(values.begin(), values.end());
  }
  if (shape) graph.states().AddWriter(index, *shape, keys);
  if (graph.is_stream()) graph.stream().targets.insert(index);
  Traits& traits = graph.traits();
  const std::vector<StateSpec>& specs = graph.states().specs();
  for (const std::optional<size_t> other : {traits.writes_shared, traits.writes_local}) {
    if (!other || specs[*other].shared == specs[index].shared) continue;
    throw Error(Cat("the states ", Quote(specs[*other].name), " and ", Quote(state),
                    " are in different stores, so writes to both cannot commit together; give them the same `store`"));
  }
  (specs[index].shared != nullptr ? traits.writes_shared : traits.writes_local) = index;
  NoteStateUse(graph, index);
  ++traits.state_writes;
  return {index, shape};
}

WriteTarget PlanHiddenState(Graph& graph, const std::string& name, StateShape shape, const std::string& kept_by) {
  ++graph.traits().state_writes;
  return {graph.stream().hidden.emplace_back(graph.states().Add({.name = name, .shape = shape, .kept_by = {kept_by}})),
          shape};
}

void StateWrite::Reset() {
  collected_.Reset();
  opened_ = fetched_ = 0;
}

// One round trip brings the entries of many chunks into the store's cache.
void StateWrite::FetchAhead(const Chunk& keys) {
  constexpr size_t kRowsAhead = 131'072;
  const size_t first = std::exchange(opened_, opened_ + keys.rows);
  if (first < fetched_ || opened_ >= rows().rows || !run_.host().store->shares(run_.host().slots[target_.state]))
    return;
  fetched_ = first + kRowsAhead;
  Slicer slicer;
  Arena arena(run_.budget());
  reader_.Find(run_.transaction().ReadNewest(target_.state),
               slicer(rows().Fields(0, keys.columns.size()), first, kRowsAhead), 0, arena);
}

std::span<const uint32_t> StateWrite::Open(const Chunk& keys) {
  FetchAhead(keys);
  Layer& written = layer();
  const size_t known = written.size();
  ids_.resize(keys.rows);
  written.Insert(keys, reader_.scratch(), ids_.data());
  if (written.size() == known) return ids_;

  // A key is looked up only when it is first met.
  Chunk fresh = keys;
  if (written.size() - known < keys.rows) {
    if (!fresh_) fresh_.emplace(types_.first(keys.columns.size()), run_.budget());
    fresh_->ids.clear();
    for (uint32_t row = 0; row < keys.rows; ++row) {
      if (ids_[row] == known + fresh_->ids.size()) fresh_->ids.push_back(row);
    }
    fresh = fresh_->From(keys);
  }
  Transaction& transaction = run_.transaction();
  const std::span<const Entry> entries =
      reader_.Find(transaction.ReadNewest(target_.state), fresh, transaction.now(), written.arena());
  for (size_t row = 0; row < fresh.rows; ++row) written.Borrow(known + row, entries[row]);
  return ids_;
}

Work StateWrite::Finish(size_t /*round*/, Lane& lane) {
  if (!collected_.joined()) return collected_.JoinSome();
  if (rows().rows == 0 && !target_.always) return {};
  const Chunk keys = rows().Fields(0, target_.always ? 0 : target_.shape.value_or(StateShape()).key_fields);
  if (!run_.transaction().Lock(target_.state, target_.shape && !target_.always ? &keys : nullptr, lane))
    return {Progress::kWaiting};
  Write(lane);
  StreamBatch* const batch = run_.stream_batch();
  if (batch != nullptr && target_.shape && !run_.host().states.specs()[target_.state].hidden())
    batch->written += rows().rows;
  return {};
}

}  // namespace trident
