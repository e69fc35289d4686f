#include "trident/state/layer.h"

#include <algorithm>
#include <numeric>

namespace trident {
namespace {

constexpr size_t kMergedAtOnce = 1024;
// A merge of this many keys is sized from a sample of each layer.
constexpr size_t kSampledFrom = 16'384;
constexpr size_t kSamples = 256;
// Copying a layer of this many keys stalls its writers for long, and takes its memory twice over. That is worth it only
// if it frees a quarter of the entries, or if there are more such layers than this for a look-up to go through.
constexpr size_t kLargeLayer = size_t{1} << 20;
constexpr size_t kMostLargeLayers = 8;

using LayerSpan = std::span<const std::shared_ptr<const Layer>>;

size_t CountKeys(LayerSpan layers) {
  size_t keys = 0;
  for (const auto& layer : layers) keys += layer->size();
  return keys;
}

// About how many keys Merge would give.
size_t EstimateMerged(LayerSpan layers, bool whole, int64_t now, bool collide) {
  Budget budget;
  Keys scratch(budget, collide);
  Buffer<uint32_t> ids(budget);
  size_t keys = 0;
  for (size_t index = 0; index < layers.size(); ++index) {
    const Layer& layer = *layers[index];
    // An odd step does not fall in with keys that take turns.
    const size_t step = layer.size() / kSamples | 1;
    ids.clear();
    for (size_t id = step / 2; id < layer.size(); id += step) {
      if (!whole || (layer.at(id).present() && !HasExpired(layer.expiry(id), now))) ids.push_back(id);
    }
    DropHidden(layer, layers.subspan(index + 1), scratch, ids);
    keys += ids.size() * step;
  }
  return keys;
}

// Takes layers newest first, so that a key's first entry is the one to keep.
class Merger {
 public:
  Merger(StateShape shape, bool collide)
      : merged_(std::make_shared<Layer>(shape)), dropped_(budget_), scratch_(budget_, collide) {}

  // If `drop`, keys that are absent are only remembered, so that they hide the layers that follow.
  void Add(const Layer& layer, bool drop, int64_t now) {
    merged_->commit = std::max(merged_->commit, layer.commit);
    for (size_t first = 0; first < layer.size(); first += kMergedAtOnce) {
      from_.resize(std::min(kMergedAtOnce, layer.size() - first));
      std::iota(from_.begin(), from_.end(), first);
      if (drop) Sift(layer, now);
      merged_->Insert(layer, from_, scratch_, into_.data());
      for (size_t row = 0; row < from_.size(); ++row) {
        if (into_[row] != known_) continue;
        ++known_;
        const Entry entry = layer.at(from_[row]);
        if (entry.present()) merged_->Set(into_[row], [&](size_t field) { return entry.value(field); }, entry.saved());
        if (layer.expires()) merged_->ExpireAt(into_[row], layer.expiry(from_[row]));
      }
    }
  }

  void Reserve(size_t keys) { merged_->Reserve(keys + kMergedAtOnce); }

  std::shared_ptr<Layer> Finish() {
    merged_->Seal();
    return std::move(merged_);
  }

 private:
  void Sift(const Layer& layer, int64_t now) {
    absent_.clear();
    std::erase_if(from_, [&](uint32_t id) {
      const bool gone = !layer.at(id).present() || HasExpired(layer.expiry(id), now);
      if (gone) absent_.push_back(id);
      return gone;
    });
    if (dropped_.size() != 0) {
      dropped_.Find(layer.keys(), from_, scratch_, into_.data());
      size_t kept = 0;
      for (size_t row = 0; row < from_.size(); ++row) {
        if (into_[row] == kNoRow) from_[kept++] = from_[row];
      }
      from_.resize(kept);
    }
    if (!absent_.empty()) dropped_.Insert(layer.keys(), absent_, scratch_, into_.data());
  }

  std::shared_ptr<Layer> merged_;
  size_t known_ = 0;
  Budget budget_;
  KeyTable dropped_;
  Keys scratch_;
  std::vector<uint32_t> from_;
  std::vector<uint32_t> absent_;
  std::array<uint32_t, kMergedAtOnce> into_;
};

}  // namespace

void Layer::Insert(const Chunk& keys, Keys& scratch, uint32_t* ids) {
  keys_.Insert({keys.columns, keys.rows}, scratch, ids);
  cells_.resize(size() * stride(), false);
}

void Layer::Insert(const Layer& other, std::span<const uint32_t> from, Keys& scratch, uint32_t* ids) {
  keys_.Insert(other.keys_, from, scratch, ids);
  cells_.resize(size() * stride(), false);
}

void Layer::Gather(std::span<const uint32_t> ids, Entry* entries) const {
  std::ranges::transform(
      ids, entries, [cells = cells_.data(), stride = stride()](uint32_t id) { return Entry(cells + id * stride); });
}

void Layer::Reserve(size_t keys) {
  keys_.Reserve(keys);
  cells_.reserve(keys * stride());
}

void Layer::ExpireAt(uint32_t id, int64_t expiry) {
  if (id >= expiries_.size() && expiry != kNoExpiry) expiries_.resize(id + 1, kNoExpiry);
  if (id < expiries_.size()) expiries_[id] = expiry;
}

std::shared_ptr<Layer> Merge(std::span<const std::shared_ptr<const Layer>> layers, bool whole, int64_t now,
                             bool collide) {
  Merger merger(layers[0]->shape(), collide);
  if (CountKeys(layers) >= kSampledFrom) merger.Reserve(EstimateMerged(layers, whole, now, collide));
  for (size_t layer = layers.size(); layer-- > 0;) merger.Add(*layers[layer], whole, now);
  return merger.Finish();
}

void Push(Layers& layers, std::shared_ptr<const Layer> layer, bool whole, int64_t now, bool collide) {
  size_t keys = layer->size();
  layers.push_back(std::move(layer));
  auto first = layers.end() - 1;
  while (first != layers.begin() && 2 * keys >= first[-1]->size()) keys += (*--first)->size();
  const auto is_large = [](const auto& one) { return one->size() >= kLargeLayer; };
  if (const size_t large = std::count_if(first, layers.end() - 1, is_large);
      large != 0 && large < kMostLargeLayers &&
      4 * EstimateMerged({first, layers.end()}, whole && first == layers.begin(), now, collide) > 3 * keys) {
    first = std::find_if(layers.rbegin(), layers.rend(), is_large).base();
  }
  if (layers.end() - first < 2) return;
  *first = Merge({first, layers.end()}, whole && first == layers.begin(), now, collide);
  layers.erase(first + 1, layers.end());
  if (layers.back()->size() == 0) layers.pop_back();
}

void PendingChanges::Add(bool clears, std::shared_ptr<const Layer> layer) {
  if (clears) *this = {.cleared = true};
  if (layer != nullptr) layers.push_back(std::move(layer));
}

std::shared_ptr<const Layer> PendingChanges::AsOne(bool collide) const {
  if (layers.size() > 1) return Merge(layers, false, 0, collide);
  return layers.empty() ? nullptr : layers[0];
}

void DropHidden(const Layer& layer, std::span<const std::shared_ptr<const Layer>> newer, Keys& scratch,
                Buffer<uint32_t>& ids) {
  Buffer<uint32_t> found(ids.budget());
  for (const auto& other : newer) {
    if (ids.empty()) return;
    found.resize(ids.size());
    other->keys().Find(layer.keys(), ids, scratch, found.data());
    size_t kept = 0;
    for (size_t row = 0; row < ids.size(); ++row) {
      ids[kept] = ids[row];
      kept += found[row] == kNoRow ? 1 : 0;
    }
    ids.resize(kept);
  }
}

}  // namespace trident
