#pragma once

#include <cstdint>

#include "trident/data/dense_index.h"
#include "trident/data/keys.h"

namespace trident {

// Numbers distinct keys from 0, in the order of their arrival. Several threads may read it while none writes.
// It finds them through a dense index while they suit one, and otherwise by their hashes.
class KeyTable {
 public:
  explicit KeyTable(Budget& budget) : slots_(budget), keys_(budget), texts_(budget), dense_(budget), missed_(budget) {}

  size_t size() const { return keys_.size(); }
  const Key* keys() const { return keys_.data(); }

  // Writes the number of each row's key, adding those that are new. `scratch` is for encoding them. If `fields` is
  // lasting, the table must not outlive the batch.
  void Insert(const Chunk& fields, Keys& scratch, uint32_t* ids);
  // The same for the keys `from` of another table.
  void Insert(const KeyTable& other, std::span<const uint32_t> from, Keys& scratch, uint32_t* ids);
  // The same for only those rows that have kNoRow in `ids`.
  void InsertMissing(const Chunk& fields, Keys& scratch, uint32_t* ids);
  // These write the number of each key, or kNoRow.
  void Find(const Chunk& fields, Keys& scratch, uint32_t* ids) const;
  void Find(const KeyTable& other, std::span<const uint32_t> from, Keys& scratch, uint32_t* ids) const;

  // Speeds up Find, once all keys are in.
  void Seal();

  // Makes room for `keys` in all.
  void Reserve(size_t keys);
  void Clear();

  // Gives up the dense index. VisitPartition needs this, after the last Insert.
  void HashAll(Keys& scratch);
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

  // Returns false, having perhaps added some, if a key does not suit the dense index.
  bool InsertDense(auto values, size_t rows, uint32_t* ids);
  void InsertHashed(const Keys& keys, uint32_t* ids);
  void FindHashed(const Keys& keys, uint32_t* ids) const;
  // The rows that have kNoRow, valid until the next call.
  std::span<const uint32_t> Missed(const uint32_t* ids, size_t rows);
  void TryDense();
  void Place(uint64_t slot);
  // Writes a likely id for the rows `first` to `end`, lists those for which it may be wrong, and returns their number.
  template <bool kLarge>
  size_t Guess(const Keys& keys, size_t first, size_t end, uint32_t* ids, uint32_t* unsure) const;
  template <typename Missing>
  void Probe(const Keys& keys, uint32_t* ids, Missing missing) const;

  // A slot has the hash in its upper half and the id plus 1 in its lower, or is 0. Its home is the hash's top bits.
  Buffer<uint64_t> slots_;
  int shift_ = 0;
  Buffer<Key> keys_;
  Arena texts_;

  // It has all keys and `slots_` is empty, or it is empty.
  DenseIndex dense_;
  size_t hashed_ = 0;  // Rows that have been hashed since the index was last tried.
  Buffer<uint32_t> missed_;
};

}  // namespace trident
