// Keys in a form that is quick to hash and compare, whatever the number, types and layouts of their fields.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "trident/internal/output.h"

namespace trident {

// A number, or up to 15 bytes of text, is held in place; several fields, a list or a map are first written as text.
// The last byte has the type and a short text's size. For a longer text `high` has the size, and `low` has its hash
// while it is being looked for and its address once it is stored.
struct Key {
  uint64_t low;
  uint64_t high;

  static Key OfInt(int64_t value) { return {static_cast<uint64_t>(value), static_cast<uint64_t>(Type::kInt) << 60}; }

  // kList for whatever was written as text.
  Type type() const { return static_cast<Type>(high >> 60 & 7); }
  bool is_long() const { return static_cast<int64_t>(high) < 0; }
  size_t long_size() const { return high << 8 >> 8; }
  const char* long_data() const { return std::bit_cast<const char*>(low); }

  // Of stored keys.
  bool operator==(const Key& other) const {
    return high == other.high &&
           (is_long() ? std::string_view(long_data(), long_size()) == std::string_view(other.long_data(), long_size())
                      : low == other.low);
  }
};

// The keys of one chunk, with their hashes, which differ from process to process.
class Keys {
 public:
  Keys(Budget& budget, bool collide)
      : collide_(collide), low_(budget), high_(budget), hashes_(budget), texts_(budget), written_(budget) {}

  // Valid while `fields` is.
  void Encode(const Chunk& fields);
  // The same for keys that are stored already, while they are.
  void Load(const Key* stored, std::span<const uint32_t> ids);

  size_t size() const { return low_.size(); }
  const uint64_t* low() const { return low_.data(); }
  const uint64_t* high() const { return high_.data(); }
  // Only the upper 32 bits count.
  const uint64_t* hashes() const { return hashes_.data(); }
  // Set only for long keys.
  const char* const* texts() const { return texts_.data(); }
  // Whether those texts stay valid until the batch ends.
  bool lasting() const { return lasting_; }

 private:
  void Resize(size_t rows);
  void Hash();
  bool EncodeScalars(const Column& column);
  void EncodeAsText(const Chunk& fields);

  bool collide_;
  bool lasting_ = false;
  Buffer<uint64_t> low_;
  Buffer<uint64_t> high_;
  Buffer<uint64_t> hashes_;
  Buffer<const char*> texts_;
  Buffer<char> written_;
};

// Appends the fields of stored keys to the first `arity` columns of `out`. Strings point into the keys.
void DecodeKeys(const Key* keys, std::span<const uint32_t> ids, size_t arity, Columns& out);

// Equal for equal values.
size_t HashValue(ValueView value);

}  // namespace trident
