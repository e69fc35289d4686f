#include "trident/state/transaction.h"

#include <algorithm>

#include "trident/data/stable_hash.h"
#include "trident/error.h"
#include "trident/execution/run.h"
#include "trident/execution/run_pool.h"
#include "trident/state/disk_format.h"

namespace trident {
namespace {

// A batch with more keys would meet most others anyway.
constexpr size_t kMostLockedKeys = 1024;
// A stream's batches come back to back, and locking each key would take longer than the write that it guards.
constexpr size_t kMostLockedKeysOfStreams = 32;

// Processes that share a store must agree on these. A collision costs only a wait.
std::vector<uint64_t> LocksOf(const std::string& state, const Chunk& keys) {
  std::vector<uint64_t> locks(keys.rows);
  std::string bytes;
  for (size_t row = 0; row < keys.rows; ++row) {
    disk::WriteKey(0, Tuple(keys.columns, row), bytes = state);
    locks[row] = StableHash(bytes);
  }
  return locks;
}

std::shared_ptr<const Snapshot> SnapshotFor(const Run& run, bool applied) {
  const Store& store = *run.host().store;
  if (run.program().traits.uses_shared) return store.ForRun(applied, [&run] { return run.stopped(); });
  return applied ? store.newest() : store.committed();
}

}  // namespace

void Transaction::Begin() {
  // A stream's batch goes on from the one before, which may not be on disk yet.
  const StreamBatch* batch = run_.stream_batch();
  snapshot_ = SnapshotFor(run_, batch != nullptr);
  now_ = batch != nullptr ? batch->now : host_.now();
}

const StateView& Transaction::Read(size_t state) const {
  return !written_.empty() && written_[state].view ? *written_[state].view : *(*snapshot_)[host_.slots[state]];
}

bool Transaction::Lock(size_t state, const Chunk* keys, Lane& lane) {
  if (newest_ != nullptr) return true;
  if (!request_) {
    if (const auto& above = run_.call().lineage;
        above != nullptr && std::ranges::count(above->writing, host_.store.get()) != 0) {
      throw Error(absl::StatusCode::kFailedPrecondition,
                  "the function that called this one has written state and has yet to commit, so each could wait for "
                  "the other; put its `call` step before its write");
    }
    request_.emplace().wake = lane.waker();
    request_->slot = host_.slots[state];
    const size_t most = run_.stream_batch() != nullptr ? kMostLockedKeysOfStreams : kMostLockedKeys;
    // The keys of a second write are not known at the first.
    request_->whole_store = keys == nullptr || keys->rows > most || run_.program().traits.state_writes > 1;
    if (!request_->whole_store) request_->keys = LocksOf(host_.states.specs()[state].name, *keys);
  }
  if (!host_.store->Acquire(*request_)) return false;
  newest_ = SnapshotFor(run_, true);
  written_.resize(host_.slots.size());
  return true;
}

const StateView& Transaction::ReadNewest(size_t state) const {
  static const auto* const empty = new StateView;
  return written_[state].cleared ? *empty : *(*newest_)[host_.slots[state]];
}

Layer& Transaction::Write(size_t state, StateShape shape) {
  Written& written = written_[state];
  if (written.layer == nullptr) {
    written.layer = layers_.emplace_back(std::make_shared<Layer>(shape));
    written.layer->budget().Attach(run_.budget());
    if (!written.view) written.view = StateView(Read(state));
    written.view->shape = shape;
    written.view->layers.push_back(written.layer);
  }
  return *written.layer;
}

void Transaction::Clear(size_t state) { written_[state] = {.cleared = true, .view = StateView()}; }

size_t Transaction::written_bytes() const {
  size_t bytes = 0;
  for (const auto& layer : layers_) bytes += layer->bytes();
  return bytes;
}

Store::Ticket Transaction::Commit(trident::Commit more) {
  for (size_t state = 0; state < written_.size(); ++state) {
    const auto& [cleared, layer, view] = written_[state];
    const bool has_keys = layer != nullptr && layer->size() != 0;
    if (has_keys) {
      layer->budget().Detach();
      if (const auto ttl = host_.states.ttl(state)) layer->ExpireAllAt(now_ + ttl->count());
      layer->Seal();
    }
    if (cleared || has_keys) more.changes.push_back({host_.slots[state], cleared, has_keys ? layer : nullptr});
  }
  more.now = now_;
  return more.changes.empty() ? 0 : host_.store->Apply(std::move(more));
}

void Transaction::Unlock() {
  if (request_) host_.store->Release(*request_);
  request_.reset();
}

void Transaction::Reset() {
  written_.clear();
  layers_.clear();
  snapshot_ = nullptr;
  newest_ = nullptr;
}

}  // namespace trident
