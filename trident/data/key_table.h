#pragma once

#include <cstdint>

#include "trident/data/keys.h"

namespace trident {

// Numbers distinct keys from 0, in the order of their arrival. Several threads may read it while none writes.
class KeyTable {
 public:
  explicit KeyTable(Budget& budget) : slots_(budget), keys_(budget), texts_(budget) {}

  size_t size() const { return keys_.size(); }
  const Key* keys() const { return keys_.data(); }

  // Writes each key's number, adding those that are new. Long keys are copied, unless their texts are
  // `lasting`: valid for as long as this table.
  void Insert(const Keys& keys, uint32_t* ids, bool lasting);
  // Writes each key's number, or kNoRow.
  void Find(const Keys& keys, uint32_t* ids) const;

  // Makes room for `keys` in all.
  void Reserve(size_t keys);
  void Clear();

  // Calls `visit(hash, id)` for the keys in one of 2^`bits` equal ranges of hashes. Slots are ordered by hash, so this
  // reads only that part of the table.
  template <typename Visit>
  void VisitPartition(size_t partition, int bits, Visit visit) const {
    if (slots_.empty()) return;
    const size_t first = partition * slots_.size() >> bits;
    const size_t last = ((partition + 1) * slots_.size() - 1) >> bits;
    for (size_t i = first; i < first + slots_.size(); ++i) {
      const uint64_t slot = slots_[i & (slots_.size() - 1)];
      if (slot == 0 && i >= last) return;
      if (slot != 0 && slot >> 32 >> (32 - bits) == partition) visit(static_cast<uint32_t>(slot >> 32), IdOf(slot));
    }
  }

 private:
  static uint32_t IdOf(uint64_t slot) { return static_cast<uint32_t>(slot) - 1; }

  template <bool kPrefetch, typename Missing>
  void Probe(const Keys& keys, uint32_t* ids, Missing missing) const;
  template <typename Missing>
  void Probe(const Keys& keys, uint32_t* ids, Missing missing) const;

  // A slot has the hash in its upper half and the id plus 1 in its lower, or is 0. Its home is the hash's top bits.
  Buffer<uint64_t> slots_;
  int shift_ = 0;
  Buffer<Key> keys_;
  Arena texts_;
};

}  // namespace trident
