// A state in memory is a stack of immutable layers, so a reader needs no lock and a commit copies little.
#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "trident/data/key_table.h"

namespace trident {

struct StateShape {
  size_t key_fields = 0;
  size_t value_fields = 0;

  size_t fields() const { return key_fields + value_fields; }
  bool operator==(const StateShape&) const = default;
};

// What a state holds for a key: its value fields, then what an aggregator needs beyond them to go on.
class Entry {
 public:
  // One of which no layer has anything to say.
  Entry() = default;
  explicit Entry(const ValueView* cells) : cells_(cells) {}
  static Entry Deleted() { return Entry(kDeleted.data()); }

  bool unknown() const { return cells_ == kUnknown.data(); }
  bool present() const { return cells_[0].type() != Type::kBool; }
  // Null for an absent key. Indexing, where a condition would do, keeps random misses from costing a branch.
  ValueView value(size_t field) const {
    return *std::array{&kUnknown[1], cells_ + (present() ? 1 + field : 0)}[present() ? 1 : 0];
  }
  // Of one that is present.
  const ValueView* values() const { return cells_ + 1; }
  // Null unless an aggregator saved something apart from its result.
  ValueView saved() const { return cells_[0]; }

 private:
  friend class Layer;

  static constexpr std::array<ValueView, 2> kUnknown = {false, nullptr};
  static constexpr std::array<ValueView, 2> kDeleted = {true, nullptr};

  // The first is what was saved, which is never a bool, or a bool for a key that is absent.
  const ValueView* cells_ = kUnknown.data();
};

// When an entry expires, in epoch milliseconds; this is never.
inline constexpr int64_t kNoExpiry = 0;
inline bool HasExpired(int64_t expiry, int64_t now) { return expiry != kNoExpiry && expiry <= now; }

// Keys with their entries, which hide those of the layers below. Several threads may read it while none writes.
class Layer {
 public:
  explicit Layer(StateShape shape)
      : shape_(shape), keys_(budget_), cells_(budget_), expiries_(budget_), content_(budget_) {}

  const StateShape& shape() const { return shape_; }
  size_t size() const { return keys_.size(); }
  const KeyTable& keys() const { return keys_; }
  Budget& budget() { return budget_; }
  size_t bytes() const { return budget_.used(); }
  Arena& arena() { return content_; }
  Entry at(uint32_t id) const { return Entry(&cells_[id * stride()]); }
  void Gather(std::span<const uint32_t> ids, Entry* entries) const;
  bool expires() const { return !expiries_.empty(); }
  int64_t expiry(uint32_t id) const { return id < expiries_.size() ? expiries_[id] : kNoExpiry; }

  // Numbers the keys. One that is new counts as deleted until it is set.
  void Insert(const Chunk& keys, Keys& scratch, uint32_t* ids);
  void Insert(const Layer& other, std::span<const uint32_t> from, Keys& scratch, uint32_t* ids);
  // Makes room for that many keys in all.
  void Reserve(size_t keys);
  // When no more will be inserted.
  void Seal() { keys_.Seal(); }
  // Copies the values; `value(field)` gives each.
  template <typename Fields>
  void Set(uint32_t id, Fields value, ValueView saved = {}) {
    ValueView* cells = &cells_[id * stride()];
    for (size_t field = 0; field < shape_.value_fields; ++field) cells[1 + field] = content_.Copy(value(field));
    cells[0] = content_.Copy(saved);
  }
  // Gives a key another layer's entry without a copy. It must be set or deleted before that layer goes.
  void Borrow(uint32_t id, Entry entry) {
    if (entry.present()) std::copy_n(entry.cells_, stride(), &cells_[id * stride()]);
  }
  void Delete(uint32_t id) { cells_[id * stride()] = false; }
  void ExpireAt(uint32_t id, int64_t expiry);
  void ExpireAllAt(int64_t expiry) { expiries_.resize(size(), expiry); }

  // The number of the last commit that it holds.
  uint64_t commit = 0;

 private:
  size_t stride() const { return 1 + shape_.value_fields; }

  StateShape shape_;
  Budget budget_;
  KeyTable keys_;
  Buffer<ValueView> cells_;
  Buffer<int64_t> expiries_;  // May be shorter than the layer.
  Arena content_;
};

// The oldest first.
using Layers = std::vector<std::shared_ptr<const Layer>>;

// Puts `layer` on top, and merges layers so that each is less than half the size of the one below. A key is thereby
// copied, and a look-up repeated, a logarithmic number of times. A few very large layers may lie on each other while a
// merge would free little. `whole` says that nothing lies below the layers.
void Push(Layers& layers, std::shared_ptr<const Layer> layer, bool whole, int64_t now, bool collide);

// One layer that says what they do together. If they are `whole`, it leaves out what is deleted or has expired.
std::shared_ptr<Layer> Merge(std::span<const std::shared_ptr<const Layer>> layers, bool whole, int64_t now,
                             bool collide);

// What some commits do to a state, until they are written together.
struct PendingChanges {
  // Those of a later commit. `layer` may be null.
  void Add(bool clears, std::shared_ptr<const Layer> layer);
  // With each key once. Null if there are no layers.
  std::shared_ptr<const Layer> AsOne(bool collide) const;

  bool cleared = false;
  Layers layers;
};

// Keeps those of the keys `ids` of `layer` that none of `newer` has.
void DropHidden(const Layer& layer, std::span<const std::shared_ptr<const Layer>> newer, Keys& scratch,
                Buffer<uint32_t>& ids);

}  // namespace trident
