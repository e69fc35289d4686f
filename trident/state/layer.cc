#include "trident/state/layer.h"

#include <algorithm>
#include <array>

namespace trident {
namespace {

constexpr size_t kMergedAtOnce = 1024;

std::shared_ptr<const Layer> Merge(const Layers& layers, bool bottom, bool collide) {
  auto merged = std::make_shared<Layer>(layers[0]->shape());
  Budget scratch;
  LayerReader reader(scratch, collide);
  const std::vector<Type> types(merged->shape().key_fields, Type::kAny);
  Columns scanned(types, scratch);
  std::vector<uint32_t> ids(kMergedAtOnce);
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    for (size_t first = 0; first < layers[layer]->size(); first += kMergedAtOnce) {
      scanned.Clear();
      // A deletion must stay while there is a layer below whose entry it hides.
      const auto entries = reader.Scan(layers, layer, first, first + kMergedAtOnce, !bottom, scanned);
      merged->Insert({scanned.view(), entries.size()}, reader.scratch(), ids.data());
      for (size_t row = 0; row < entries.size(); ++row) {
        const Entry entry = entries[row];
        if (entry.present()) merged->Set(ids[row], [&](size_t field) { return entry.value(field); }, entry.saved());
      }
    }
  }
  merged->Seal();
  return merged;
}

}  // namespace

void Layer::Insert(const Chunk& keys, Keys& scratch, uint32_t* ids) {
  keys_.Insert({keys.columns, keys.rows}, scratch, ids);
  cells_.resize(size() * stride(), false);
}

std::span<const Entry> LayerReader::Find(const Layers& layers, const Chunk& keys) {
  found_.resize(keys.rows);
  entries_.clear();
  entries_.resize(keys.rows, Entry());
  for (const auto& layer : layers) {
    layer->keys().Find(keys, keys_, found_.data());
    for (size_t row = 0; row < keys.rows; ++row) {
      // Both are at hand, so that hits and misses at random cost no mispredicted branch.
      const std::array either = {entries_[row], layer->at(found_[row] == kNoRow ? 0 : found_[row])};
      entries_[row] = either[found_[row] != kNoRow ? 1 : 0];
    }
  }
  return entries_;
}

std::span<const Entry> LayerReader::Scan(const Layers& layers, size_t layer, size_t first, size_t end, bool deleted_too,
                                         Columns& keys) {
  const Layer& scanned = *layers[layer];
  const size_t arity = scanned.shape().key_fields;
  end = std::min(end, scanned.size());
  ids_.resize(end - first);
  uint32_t* next = ids_.data();
  for (uint32_t id = first; id < end; ++id) {
    if (deleted_too || scanned.at(id).present()) *next++ = id;
  }
  ids_.resize(next - ids_.data());
  if (layer + 1 < layers.size()) {
    Columns all(std::vector<Type>(arity, Type::kAny), ids_.budget());
    DecodeKeys(scanned.keys().keys(), ids_, arity, all);

    found_.resize(ids_.size());
    for (const auto& newer : std::span(layers).subspan(layer + 1)) {
      newer->keys().Find({all.view(), ids_.size()}, keys_, found_.data());
      for (size_t row = 0; row < ids_.size(); ++row) {
        if (found_[row] != kNoRow) ids_[row] = kNoRow;
      }
    }
    ids_.resize(std::remove(ids_.begin(), ids_.end(), kNoRow) - ids_.begin());
  }
  DecodeKeys(scanned.keys().keys(), ids_, arity, keys);
  entries_.resize(ids_.size());
  std::ranges::transform(ids_, entries_.begin(), [&](uint32_t id) { return scanned.at(id); });
  return entries_;
}

void Push(Layers& layers, std::shared_ptr<const Layer> layer, bool collide) {
  size_t keys = layer->size();
  layers.push_back(std::move(layer));
  auto first = layers.end() - 1;
  while (first != layers.begin() && 2 * keys >= first[-1]->size()) keys += (*--first)->size();
  if (first + 1 == layers.end()) return;
  *first = Merge({first, layers.end()}, first == layers.begin(), collide);
  layers.erase(first + 1, layers.end());
}

}  // namespace trident
