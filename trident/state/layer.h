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

  bool operator==(const StateShape&) const = default;
};

// What a state holds for a key: its value fields, then what an aggregator needs beyond them to go on.
class Entry {
 public:
  Entry() = default;
  explicit Entry(const ValueView* cells) : cells_(cells) {}

  bool present() const { return cells_[0].type() != Type::kBool; }
  // Null for an absent key. Indexing, where a condition would do, keeps random misses from costing a branch.
  ValueView value(size_t field) const {
    return *std::array{&kAbsent[1], cells_ + (present() ? 1 + field : 0)}[present() ? 1 : 0];
  }
  // Null unless an aggregator saved something apart from its result.
  ValueView saved() const { return cells_[0]; }

 private:
  friend class Layer;

  static constexpr std::array<ValueView, 2> kAbsent = {false, nullptr};

  // The first is what was saved, which is never a bool, or false for a key that was deleted.
  const ValueView* cells_ = kAbsent.data();
};

// Keys with their entries, which hide those of the layers below. Several threads may read it while none writes.
class Layer {
 public:
  explicit Layer(StateShape shape) : shape_(shape), keys_(budget_), cells_(budget_), content_(budget_) {}

  const StateShape& shape() const { return shape_; }
  size_t size() const { return keys_.size(); }
  const KeyTable& keys() const { return keys_; }
  Budget& budget() { return budget_; }
  Entry at(uint32_t id) const { return Entry(&cells_[id * stride()]); }

  // Numbers the keys. One that is new counts as deleted until it is set.
  void Insert(const Chunk& keys, Keys& scratch, uint32_t* ids);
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

 private:
  size_t stride() const { return 1 + shape_.value_fields; }

  StateShape shape_;
  Budget budget_;
  KeyTable keys_;
  Buffer<ValueView> cells_;
  Arena content_;
};

// The oldest first.
using Layers = std::vector<std::shared_ptr<const Layer>>;

// Finds entries in layers, for one thread.
class LayerReader {
 public:
  LayerReader(Budget& budget, bool collide) : keys_(budget, collide), ids_(budget), found_(budget), entries_(budget) {}

  // The entry for each row of `keys`. Valid until the next call.
  std::span<const Entry> Find(const Layers& layers, const Chunk& keys);

  // Of the keys `first` to `end` of one layer, those that no newer layer hides and, unless `deleted_too`, that are
  // present: appends their fields to the first columns of `keys`, and returns their entries.
  std::span<const Entry> Scan(const Layers& layers, size_t layer, size_t first, size_t end, bool deleted_too,
                              Columns& keys);

  Keys& scratch() { return keys_; }

 private:
  Keys keys_;
  Buffer<uint32_t> ids_;
  Buffer<uint32_t> found_;
  Buffer<Entry> entries_;
};

// Puts `layer` on top, and merges layers so that each is less than half the size of the one below. A key is thereby
// copied, and a look-up repeated, a logarithmic number of times.
void Push(Layers& layers, std::shared_ptr<const Layer> layer, bool collide);

}  // namespace trident
