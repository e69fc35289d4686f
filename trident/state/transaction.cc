#include "trident/state/transaction.h"

#include <algorithm>

#include "trident/error.h"
#include "trident/execution/run.h"

namespace trident {
namespace {

// A batch with more keys would meet most others anyway.
constexpr size_t kMostLockedKeys = 1024;

}  // namespace

Layers Transaction::Read(size_t state) const {
  if (changes_.empty()) return (*snapshot_)[state];
  Layers layers = changes_[state].cleared ? Layers() : (*snapshot_)[state];
  if (changes_[state].layer != nullptr) layers.push_back(changes_[state].layer);
  return layers;
}

bool Transaction::Lock(size_t state, const Chunk* keys, Lane& lane) {
  if (newest_ != nullptr) return true;
  if (!request_) {
    if (const auto& above = run_.call().lineage; above != nullptr && std::ranges::count(above->writing, &store_) != 0) {
      throw Error(absl::StatusCode::kFailedPrecondition,
                  "the function that called this one has written state and has yet to commit, so each could wait for "
                  "the other; put its `call` step before its write");
    }
    request_.emplace().wake = lane.waker();
    // The keys of a second write are not known at the first.
    request_->whole_store = keys == nullptr || keys->rows > kMostLockedKeys || run_.program().traits.state_writes > 1;
    if (!request_->whole_store) {
      Keys encoded(run_.budget(), run_.options().collide_hashes);
      encoded.Encode(*keys);
      for (size_t row = 0; row < keys->rows; ++row) request_->keys.push_back(encoded.hashes()[row] + state);
    }
  }
  if (!store_.locks().Acquire(*request_)) return false;
  newest_ = store_.snapshot();
  changes_.resize(newest_->size());
  return true;
}

Layer& Transaction::Write(size_t state, StateShape shape) {
  std::shared_ptr<Layer>& layer = changes_[state].layer;
  if (layer == nullptr) {
    layer = written_.emplace_back(std::make_shared<Layer>(shape));
    layer->budget().Attach(run_.budget());
  }
  return *layer;
}

void Transaction::Clear(size_t state) { changes_[state] = {.cleared = true}; }

void Transaction::Commit() {
  for (const auto& layer : written_) {
    layer->budget().Detach();
    layer->Seal();
  }
  if (!changes_.empty()) store_.Commit(changes_);
}

void Transaction::Unlock() {
  if (request_) store_.locks().Release(*request_);
  request_.reset();
}

void Transaction::Reset() {
  changes_.clear();
  written_.clear();
  snapshot_ = nullptr;
  newest_ = nullptr;
}

}  // namespace trident
