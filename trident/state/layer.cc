#include "trident/state/layer.h"

#include <algorithm>
#include <numeric>

namespace trident {
namespace {

constexpr size_t kMergedAtOnce = 1024;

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

void Layer::ExpireAt(uint32_t id, int64_t expiry) {
  if (id >= expiries_.size() && expiry != kNoExpiry) expiries_.resize(id + 1, kNoExpiry);
  if (id < expiries_.size()) expiries_[id] = expiry;
}

std::shared_ptr<Layer> Merge(std::span<const std::shared_ptr<const Layer>> layers, bool whole, int64_t now,
                             bool collide) {
  Merger merger(layers[0]->shape(), collide);
  for (size_t layer = layers.size(); layer-- > 0;) merger.Add(*layers[layer], whole, now);
  return merger.Finish();
}

void Push(Layers& layers, std::shared_ptr<const Layer> layer, bool whole, int64_t now, bool collide) {
  size_t keys = layer->size();
  layers.push_back(std::move(layer));
  auto first = layers.end() - 1;
  while (first != layers.begin() && 2 * keys >= first[-1]->size()) keys += (*--first)->size();
  if (first + 1 == layers.end()) return;
  *first = Merge({first, layers.end()}, whole && first == layers.begin(), now, collide);
  layers.erase(first + 1, layers.end());
  if (layers.back()->size() == 0) layers.pop_back();
}

}  // namespace trident
