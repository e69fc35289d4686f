#include "trident/data/key_table.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <vector>

#include "trident/data/long_keys.h"
#include "trident/data/rows.h"

namespace trident {
namespace {

constexpr uint64_t kHashBits = ~uint64_t{0} << 32;

// A table of up to this many slots is in cache. It is kept sparse, since a mispredicted probe is what costs there.
constexpr size_t kCachedSlots = size_t{1} << 18;

// How far a guess looks in a larger table, which is fuller, and where a wrong guess costs cache misses.
constexpr size_t kNearSlots = 4;

// Small calls would spend more on a dense index than it saves.
constexpr size_t kDenseFrom = 64;
constexpr size_t kSealedFrom = 16;

// The one of a few slots from its home that has the hash, or else an empty one.
[[gnu::always_inline]] inline uint64_t FindNear(const uint64_t* slots, size_t mask, size_t home, uint64_t hash) {
  uint64_t found = 0;
#pragma GCC unroll 4
  for (size_t step = 0; step < kNearSlots; ++step) {
    const uint64_t slot = slots[(home + step) & mask];
    found = std::max(found, slot & -static_cast<uint64_t>((slot ^ hash) >> 32 == 0));
  }
  return found;
}

// Keeps in `unsure` the rows that are not known to have the medium text of their guess, and returns their number.
size_t ConfirmTexts(const Keys& keys, const Key* stored, const uint32_t* ids, std::span<uint32_t> unsure) {
  static constexpr std::array<char, MediumText::kShortest> kStandIn{};
  size_t count = 0;
  for (const uint32_t row : unsure) {
    const Key& guess = stored[ids[row]];
    const size_t alike = static_cast<size_t>(guess.high == keys.high()[row]) & guess.high >> 63 &
                         static_cast<size_t>(guess.long_size() <= MediumText::kLongest);
    // Indexing keeps the compiler from making branches, each miss of which would wait for memory.
    const size_t size = std::array{kStandIn.size(), guess.long_size()}[alike];
    const bool same = MediumText(std::array{kStandIn.data(), guess.long_data()}[alike], size) ==
                      MediumText(std::array{kStandIn.data(), keys.texts()[row]}[alike], size);
    unsure[count] = row;
    count += 1 - (alike & static_cast<size_t>(same));
  }
  return count;
}

// Some stored keys, as a dense index wants them: all but ints are null.
struct StoredInts {
  ValueView operator[](size_t row) const {
    const Key& key = keys[ids[row]];
    return key.type() == Type::kInt ? ValueView(static_cast<int64_t>(key.low)) : ValueView();
  }

  const Key* keys;
  const uint32_t* ids;
};

}  // namespace

// A look-up reads a slot, a key and perhaps a long text, each found through the one before. Taking each step for a
// block of rows, with no branch, overlaps the cache misses and leaves few rows to mispredict.
template <bool kLarge>
size_t KeyTable::Guess(const Keys& keys, size_t first, size_t end, uint32_t* ids, uint32_t* unsure) const {
  const uint64_t* const slots = slots_.data();
  const Key* const stored = keys_.data();
  const uint64_t* const hashes = keys.hashes();
  const uint64_t* const low = keys.low();
  const uint64_t* const high = keys.high();
  const size_t last_row = keys.size() - 1;
  const size_t mask = slots_.size() - 1;
  const int shift = shift_;
  for (size_t row = first; row < end; ++row) {
    const size_t home = hashes[row] >> shift;
    const uint64_t* const later = &slots[hashes[std::min(row + 64, last_row)] >> shift];
    __builtin_prefetch(later);
    uint64_t slot = 0;
    if constexpr (kLarge) {
      __builtin_prefetch(later + kNearSlots - 1);
      slot = FindNear(slots, mask, home, hashes[row]);
    } else {
      slot = slots[(home + static_cast<size_t>((slots[home] ^ hashes[row]) >> 32 != 0)) & mask];
    }
    // Key 0 stands in for an empty slot.
    ids[row] = std::max<uint32_t>(slot, 1) - 1;
    __builtin_prefetch(stored + ids[row]);
  }
  size_t count = 0;
  for (size_t row = first; row < end; ++row) {
    const Key& guess = stored[ids[row]];
    unsure[count] = row;
    count += static_cast<size_t>(((guess.low ^ low[row]) | (guess.high ^ high[row]) | high[row] >> 63) != 0);
  }
  for (size_t i = 0; kLarge && i < count; ++i) PrefetchText(stored[ids[unsure[i]]]);
  return ConfirmTexts(keys, stored, ids, {unsure, count});
}

template <typename Missing>
void KeyTable::Probe(const Keys& keys, uint32_t* ids, Missing missing) const {
  uint64_t* const slots = slots_.data();
  const Key* const stored = keys_.data();
  const size_t mask = slots_.size() - 1;
  const int shift = shift_;
  const auto look_up = [&](size_t row) __attribute__((always_inline)) -> uint32_t {
    const Key key{keys.low()[row], keys.high()[row]};
    const uint64_t hash = keys.hashes()[row] & kHashBits;
    for (size_t i = hash >> shift;; i = (i + 1) & mask) {
      const uint64_t slot = slots[i];
      if (slot == 0) return missing(row, slots[i], hash);
      if ((slot & kHashBits) != hash) continue;
      const Key& other = stored[IdOf(slot)];
      if (other.high != key.high) continue;
      if (key.is_long() ? std::memcmp(other.long_data(), keys.texts()[row], key.long_size()) == 0
                        : other.low == key.low) [[likely]] {
        return IdOf(slot);
      }
    }
  };
  std::array<uint32_t, 256> unsure;
  for (size_t first = 0; first < keys.size(); first += unsure.size()) {
    const size_t end = std::min(first + unsure.size(), keys.size());
    if (keys_.empty()) {
      for (size_t row = first; row < end; ++row) ids[row] = look_up(row);
      continue;
    }
    const size_t count = slots_.size() > kCachedSlots ? Guess<true>(keys, first, end, ids, unsure.data())
                                                      : Guess<false>(keys, first, end, ids, unsure.data());
    for (const uint32_t row : std::span(unsure).first(count)) ids[row] = look_up(row);
  }
}

bool KeyTable::InsertDense(auto values, size_t rows, uint32_t* ids) {
  if (dense_.Find(values, rows, ids)) return true;
  CheckRowCount(size() + rows);
  for (const uint32_t row : Missed(ids, rows)) {
    uint32_t* const id = dense_.Reach(values[row], size());
    if (id == nullptr) return false;
    if (*id == kNoRow) {
      keys_.push_back(Key::OfInt(values[row].as_int()));
      *id = size() - 1;
    }
    ids[row] = *id;
  }
  return true;
}

void KeyTable::Insert(const Chunk& fields, Keys& scratch, uint32_t* ids) {
  if (!dense_.empty()) {
    if (fields[0].Visit([&](auto values) { return InsertDense(values, fields.rows, ids); })) return;
    HashAll(scratch);
  }
  scratch.Encode(fields);
  InsertHashed(scratch, ids);
}

void KeyTable::Insert(const KeyTable& other, std::span<const uint32_t> from, Keys& scratch, uint32_t* ids) {
  if (!dense_.empty()) {
    if (InsertDense(StoredInts{other.keys(), from.data()}, from.size(), ids)) return;
    HashAll(scratch);
  }
  scratch.Load(other.keys(), from);
  InsertHashed(scratch, ids);
}

void KeyTable::InsertMissing(const Chunk& fields, Keys& scratch, uint32_t* ids) {
  const std::span<const uint32_t> rows = Missed(ids, fields.rows);
  if (rows.empty()) return;
  std::vector<ColumnBuilder> gathered;
  std::vector<Column> columns;
  for (const Column& field : fields.columns) {
    gathered.emplace_back(field.type, keys_.budget()).Gather(field, rows);
    columns.push_back(gathered.back().view());
  }
  std::vector<uint32_t> found(rows.size());
  Insert({columns, found.size(), fields.lasting}, scratch, found.data());
  const uint32_t* next = found.data();
  for (const uint32_t row : Missed(ids, fields.rows)) ids[row] = *next++;
}

std::span<const uint32_t> KeyTable::Missed(const uint32_t* ids, size_t rows) {
  missed_.resize(rows);
  uint32_t* next = missed_.data();
  for (uint32_t row = 0; row < rows; ++row) {
    *next = row;
    next += static_cast<size_t>(ids[row] == kNoRow);
  }
  return {missed_.data(), next};
}

void KeyTable::InsertHashed(const Keys& keys, uint32_t* ids) {
  Reserve(size() + keys.size());
  Probe(keys, ids, [&](size_t row, uint64_t& slot, uint64_t hash) -> uint32_t {
    Key key{keys.low()[row], keys.high()[row]};
    if (key.is_long()) {
      const std::string_view text(keys.texts()[row], key.long_size());
      // Texts of a usual length are quicker to compare when they lie together.
      const bool borrowed = keys.lasting() && text.size() > 256;
      key.low = std::bit_cast<uint64_t>((borrowed ? text : texts_.CopyText(text)).data());
    }
    keys_.push_back(key);
    slot = hash | keys_.size();
    return keys_.size() - 1;
  });
  // Trying reads every key, so it waits until as many rows could have gained by it.
  hashed_ += keys.size();
  if (hashed_ >= std::max(size(), kDenseFrom)) TryDense();
}

void KeyTable::Find(const Chunk& fields, Keys& scratch, uint32_t* ids) const {
  if (keys_.empty()) {
    std::fill_n(ids, fields.rows, kNoRow);
  } else if (!dense_.empty()) {
    fields[0].Visit([&](auto values) { dense_.Find(values, fields.rows, ids); });
  } else {
    scratch.Encode(fields);
    FindHashed(scratch, ids);
  }
}

void KeyTable::Find(const KeyTable& other, std::span<const uint32_t> from, Keys& scratch, uint32_t* ids) const {
  if (keys_.empty()) {
    std::fill_n(ids, from.size(), kNoRow);
  } else if (!dense_.empty()) {
    dense_.Find(StoredInts{other.keys(), from.data()}, from.size(), ids);
  } else {
    scratch.Load(other.keys(), from);
    FindHashed(scratch, ids);
  }
}

void KeyTable::FindHashed(const Keys& keys, uint32_t* ids) const {
  Probe(keys, ids, [](size_t /*row*/, uint64_t /*slot*/, uint64_t /*hash*/) { return kNoRow; });
}

void KeyTable::Seal() {
  if (dense_.empty() && size() >= kSealedFrom) TryDense();
}

void KeyTable::TryDense() {
  hashed_ = 0;
  if (dense_.Build({keys(), size()})) slots_ = Buffer<uint64_t>(slots_.budget());
}

void KeyTable::HashAll(Keys& scratch) {
  if (dense_.empty()) return;
  dense_ = DenseIndex(keys_.budget());
  Reserve(size());
  std::array<uint32_t, 256> block;
  for (size_t first = 0; first < size(); first += block.size()) {
    const std::span ids = std::span(block).first(std::min(block.size(), size() - first));
    std::iota(ids.begin(), ids.end(), first);
    scratch.Load(keys(), ids);
    for (size_t i = 0; i < ids.size(); ++i) __builtin_prefetch(&slots_[scratch.hashes()[i] >> shift_]);
    for (size_t i = 0; i < ids.size(); ++i) Place((scratch.hashes()[i] & kHashBits) | (ids[i] + 1));
  }
}

inline void KeyTable::Place(uint64_t slot) {
  size_t i = slot >> shift_;
  while (slots_[i] != 0) i = (i + 1) & (slots_.size() - 1);
  slots_[i] = slot;
}

void KeyTable::Reserve(size_t keys) {
  keys_.reserve(keys);
  if (!dense_.empty()) return;
  const size_t wanted = std::max({std::min(keys * 4, kCachedSlots), keys * 2, size_t{16}});
  if (wanted <= slots_.size()) return;
  CheckRowCount(keys);
  Buffer<uint64_t> old(slots_.budget());
  if (!keys_.empty()) old.swap(slots_);
  slots_.resize(std::bit_ceil(wanted), 0);
  shift_ = std::countl_zero(slots_.size()) + 1;
  // Half of the slots are empty, at random, so they are closed up with no branch first.
  uint64_t* end = old.begin();
  for (const uint64_t slot : old) {
    *end = slot;
    end += static_cast<size_t>(slot != 0);
  }
  for (const uint64_t slot : std::span(old.begin(), end)) Place(slot);
}

void KeyTable::Clear() {
  slots_.clear();
  keys_.clear();
  texts_.Clear();
  dense_.Clear();
  hashed_ = 0;
}

}  // namespace trident
