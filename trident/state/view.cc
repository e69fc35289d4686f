#include "trident/state/view.h"

#include <algorithm>
#include <array>

#include "trident/state/disk_format.h"

namespace trident {

std::span<const Entry> StateReader::Find(const StateView& state, const Chunk& keys, int64_t now, Arena& arena) {
  found_.resize(keys.rows);
  entries_.clear();
  entries_.resize(keys.rows, Entry());
  for (const auto& layer : state.layers) {
    layer->keys().Find(keys, keys_, found_.data());
    for (size_t row = 0; row < keys.rows; ++row) {
      // Both are at hand, so that hits and misses at random cost no mispredicted branch.
      const std::array either = {entries_[row], layer->at(found_[row] == kNoRow ? 0 : found_[row])};
      entries_[row] = either[found_[row] != kNoRow ? 1 : 0];
    }
    for (size_t row = 0; layer->expires() && row < keys.rows; ++row) {
      if (HasExpired(layer->expiry(found_[row]), now)) entries_[row] = Entry::Deleted();
    }
  }
  if (state.base != nullptr) FindInBase(state, keys, now, arena);
  return entries_;
}

void StateReader::FindInBase(const StateView& state, const Chunk& keys, int64_t now, Arena& arena) {
  std::string bytes;
  std::vector<size_t> ends;
  found_.clear();
  for (uint32_t row = 0; row < keys.rows; ++row) {
    if (!entries_[row].unknown()) continue;
    disk::WriteKey(state.id, Tuple(keys.columns, row), bytes);
    ends.push_back(bytes.size());
    found_.push_back(row);
  }
  if (ends.empty()) return;
  std::vector<std::string_view> wanted;
  wanted.reserve(ends.size());
  for (size_t start = 0; const size_t end : ends)
    wanted.push_back(std::string_view(bytes).substr(start, end - start)), start = end;
  state.base->Get(wanted, [&](size_t index, std::string_view value) {
    if (!HasExpired(disk::ExpiryOf(value), now)) entries_[found_[index]] = disk::ReadEntry(value, state.shape, arena);
  });
}

void StateCursor::Rewind() {
  Confine(0, 0, SIZE_MAX);
  last_layer_ = SIZE_MAX;
}

void StateCursor::Confine(size_t layer, size_t first, size_t end) {
  layer_ = last_layer_ = layer;
  next_id_ = first;
  end_id_ = end;
  next_key_.clear();
}

std::span<const Entry> StateCursor::Next(const StateView& state, size_t most, int64_t now, Columns& keys) {
  entries_.clear();
  expiries_.clear();
  if (layer_ < state.layers.size()) {
    NextOfLayer(state, most, now, keys);
  } else if (!done(state)) {
    NextOfBase(state, most, now, keys);
  }
  return entries_;
}

void StateCursor::NextOfLayer(const StateView& state, size_t most, int64_t now, Columns& keys) {
  const Layer& layer = *state.layers[layer_];
  const size_t end = std::min({next_id_ + most, layer.size(), end_id_});
  ids_.resize(end - next_id_);
  uint32_t* next = ids_.data();
  for (size_t id = next_id_; id < end; ++id) {
    *next = id;
    next += layer.at(id).present() ? 1 : 0;
  }
  if (layer.expires()) {
    next = std::remove_if(ids_.data(), next, [&](uint32_t id) { return HasExpired(layer.expiry(id), now); });
  }
  ids_.resize(next - ids_.data());
  DropHidden(layer, std::span(state.layers).subspan(layer_ + 1), keys_, ids_);
  if (keys.width() != 0) DecodeKeys(layer.keys().keys(), ids_, layer.shape().key_fields, keys);
  layer.Gather(ids_, entries_.Extend(ids_.size()));
  if (layer.expires()) {
    std::ranges::transform(ids_, expiries_.Extend(ids_.size()), [&](uint32_t id) { return layer.expiry(id); });
  }
  next_id_ = end < std::min(layer.size(), end_id_) ? end : 0;
  if (next_id_ == 0) ++layer_;
}

void StateCursor::NextOfBase(const StateView& state, size_t most, int64_t now, Columns& keys) {
  const auto [first, end] = disk::RangeOf(state.id);
  Columns all(std::vector<Type>(state.shape.key_fields, Type::kAny), ids_.budget());
  const std::string start = next_key_.empty() ? first : std::exchange(next_key_, "");
  ids_.clear();
  state.base->Scan(start, end, [&](std::string_view key, std::string_view value) {
    if (most-- == 0) {
      next_key_ = key;
      return false;
    }
    if (HasExpired(disk::ExpiryOf(value), now)) return true;
    disk::ReadKey(key, all, keys.arena());
    ids_.push_back(ids_.size());
    entries_.push_back(disk::ReadEntry(value, state.shape, keys.arena()));
    expiries_.push_back(disk::ExpiryOf(value));
    return true;
  });
  if (next_key_.empty()) ++layer_;
  std::vector<uint32_t> found(ids_.size());
  for (const auto& layer : state.layers) {
    layer->keys().Find({all.view(), found.size()}, keys_, found.data());
    for (size_t row = 0; row < found.size(); ++row) {
      if (found[row] != kNoRow) ids_[row] = kNoRow;
    }
  }
  ids_.resize(std::remove(ids_.begin(), ids_.end(), kNoRow) - ids_.begin());
  for (size_t row = 0; row < ids_.size(); ++row) {
    for (size_t field = 0; field < std::min(all.width(), keys.width()); ++field)
      keys[field].Add(all[field].view()[ids_[row]]);
    entries_[row] = entries_[ids_[row]];
    expiries_[row] = expiries_[ids_[row]];
  }
  entries_.resize(ids_.size());
  expiries_.resize(ids_.size());
}

bool HasEntries(const StateView& state, bool collide) {
  Budget budget;
  bool any = false;
  ForEachEntry(state, 0, budget, collide, [&](auto&&...) {
    any = true;
    return false;
  });
  return any;
}

void ForEachEntry(const StateView& state, int64_t now, Budget& budget, bool collide,
                  const std::function<bool(const Chunk&, std::span<const Entry>, std::span<const int64_t>)>& use) {
  constexpr size_t kAtOnce = 1024;
  StateCursor cursor(budget, collide);
  Columns keys(std::vector(state.shape.key_fields, Type::kAny), budget);
  while (!cursor.done(state)) {
    keys.Clear();
    const std::span<const Entry> entries = cursor.Next(state, kAtOnce, now, keys);
    if (!entries.empty() && !use({keys.view(), entries.size()}, entries, cursor.expiries())) return;
  }
}

}  // namespace trident
