#include "trident/state/layer.h"

#include <numeric>

namespace trident {
namespace {

constexpr size_t kMergedAtOnce = 1024;

std::shared_ptr<const Layer> Merge(const Layers& layers, bool bottom, bool collide) {
  auto merged = std::make_shared<Layer>(layers[0]->shape());
  Budget scratch;
  LayerReader reader(scratch, collide);
  const std::vector<Type> types(merged->shape().key_fields, Type::kAny);
  Columns scanned(types, scratch);
  Columns kept(types, scratch);
  Keys keys(scratch, collide);
  std::vector<uint32_t> rows;
  std::vector<uint32_t> ids(kMergedAtOnce);
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    for (size_t first = 0; first < layers[layer]->size(); first += kMergedAtOnce) {
      scanned.Clear();
      kept.Clear();
      rows.clear();
      const auto entries = reader.Scan(layers, layer, first, first + kMergedAtOnce, scanned);
      // A deletion must stay while there is a layer below whose entry it hides.
      for (uint32_t row = 0; row < entries.size(); ++row) {
        if (entries[row].present() || !bottom) rows.push_back(row);
      }
      for (size_t field = 0; field < types.size(); ++field) kept[field].Gather(scanned[field].view(), rows);
      keys.Encode({kept.view(), rows.size()});
      merged->Insert(keys, ids.data());
      for (size_t i = 0; i < rows.size(); ++i) {
        const Entry entry = entries[rows[i]];
        if (entry.present()) merged->Set(ids[i], [&](size_t field) { return entry.value(field); }, entry.saved());
      }
    }
  }
  return merged;
}

}  // namespace

void Layer::Insert(const Keys& keys, uint32_t* ids) {
  keys_.Insert(keys, ids, false);
  cells_.resize(size() * stride(), false);
}

std::span<const Entry> LayerReader::Find(const Layers& layers, const Chunk& keys) {
  keys_.Encode(keys);
  found_.resize(keys.rows);
  entries_.clear();
  entries_.resize(keys.rows, Entry());
  for (const auto& layer : layers) {
    layer->keys().Find(keys_, found_.data());
    for (size_t row = 0; row < keys.rows; ++row) {
      if (found_[row] != kNoRow) entries_[row] = layer->at(found_[row]);
    }
  }
  return entries_;
}

std::span<const Entry> LayerReader::Scan(const Layers& layers, size_t layer, size_t first, size_t end, Columns& keys) {
  const Layer& scanned = *layers[layer];
  const size_t arity = scanned.shape().key_fields;
  ids_.resize(std::min(end, scanned.size()) - first);
  std::iota(ids_.begin(), ids_.end(), first);
  if (layer + 1 < layers.size()) {
    Columns all(std::vector<Type>(arity, Type::kAny), ids_.budget());
    DecodeKeys(scanned.keys().keys(), ids_, arity, all);
    keys_.Encode({all.view(), ids_.size()});
    found_.resize(ids_.size());
    for (const auto& newer : std::span(layers).subspan(layer + 1)) {
      newer->keys().Find(keys_, found_.data());
      for (size_t row = 0; row < ids_.size(); ++row) {
        if (found_[row] != kNoRow) ids_[row] = kNoRow;
      }
    }
    ids_.resize(std::remove(ids_.begin(), ids_.end(), kNoRow) - ids_.begin());
  }
  DecodeKeys(scanned.keys().keys(), ids_, arity, keys);
  entries_.clear();
  for (const uint32_t id : ids_) entries_.push_back(scanned.at(id));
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
