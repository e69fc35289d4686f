#include "trident/data/keys.h"

#include <array>
#include <cmath>
#include <cstring>

#include "absl/hash/hash.h"
#include "trident/data/content.h"
#include "trident/data/hash.h"

namespace trident {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr size_t kShort = 15;
constexpr uint64_t kLong = uint64_t{1} << 63;

// The masks that keep the first n bytes of a key.
constexpr auto kMasks = [] {
  std::array<Key, kShort + 1> masks{};
  for (size_t n = 0; n <= kShort; ++n) {
    masks[n] = n < 8 ? Key{(uint64_t{1} << 8 * n) - 1, 0} : Key{~uint64_t{0}, (uint64_t{1} << 8 * (n - 8)) - 1};
  }
  return masks;
}();

uint8_t Tag(Type type, size_t size = 0) { return static_cast<uint8_t>(type) << 4 | size; }

// Debian's Abseil would hand a std::string_view to std::hash, which has no seed.
size_t HashText(std::string_view text) { return absl::Hash<absl::string_view>()({text.data(), text.size()}); }

uint64_t Load(const char* bytes) {
  uint64_t word;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

// Equal for equal nulls, bools and numbers of one type.
uint64_t Bits(ValueView value) {
  if (value.type() != Type::kDouble) return value.as_int();
  const double number = value.as_double();
  return std::bit_cast<uint64_t>(std::isnan(number) ? std::numeric_limits<double>::quiet_NaN() : number + 0.0);
}

ValueView FromBits(Type type, uint64_t bits) {
  if (type == Type::kInt) return static_cast<int64_t>(bits);
  if (type == Type::kDouble) return std::bit_cast<double>(bits);
  return type == Type::kBool ? ValueView(bits != 0) : ValueView();
}

ValueView FromText(Type type, std::string_view text) {
  return type == Type::kString ? ValueView(text) : ValueView(Bytes{text});
}

// A value as text is a tag and then its bits without their leading zero bytes, or its text, or its items. A size of
// kShort in the tag means that the real size follows in 8 bytes.
void WriteSized(ValueView value, Buffer<char>& out);

[[gnu::always_inline]] inline void Write(ValueView value, Buffer<char>& out) {
  if (value.type() < Type::kString) {
    const uint64_t bits = Bits(value);
    const size_t size = (71 - std::countl_zero(bits)) / 8;
    char* start = out.Extend(1 + size);
    *start = static_cast<char>(Tag(value.type(), size));
    std::memcpy(start + 1, &bits, sizeof bits);
  } else if (value.has_text() && value.text().size() < kShort) {
    char* start = out.Extend(1 + value.text().size());
    *start = static_cast<char>(Tag(value.type(), value.text().size()));
    std::memcpy(start + 1, value.text().data(), kShort + 1);
  } else {
    WriteSized(value, out);
  }
}

void WriteSized(ValueView value, Buffer<char>& out) {
  const uint64_t size = value.has_text() ? value.text().size() : value.items().size();
  out.push_back(static_cast<char>(Tag(value.type(), kShort)));
  std::memcpy(out.Extend(sizeof size), &size, sizeof size);
  if (value.has_text()) {
    out.append(value.text());
  } else if (value.type() == Type::kList) {
    for (const ValueView item : value.items()) Write(item, out);
  } else {
    for (const ValueView item : SortedEntries(value)) Write(item, out);
  }
}

class Reader {
 public:
  Reader(std::string_view text, Arena& arena) : next_(text.begin()), arena_(arena) {}

  ValueView Read() {
    const auto type = static_cast<Type>(*next_ >> 4);
    size_t size = *next_++ & kShort;
    if (size == kShort) size = Load(Take(sizeof size));
    if (type < Type::kString) return FromBits(type, Load(Take(size)) & kMasks[size].low);
    if (type < Type::kList) return FromText(type, {Take(size), size});
    const std::span<ValueView> items = arena_.AllocateItems(size);
    for (ValueView& item : items) item = Read();
    return type == Type::kList ? ValueView::List(items) : ValueView::Map(items);
  }

 private:
  const char* Take(size_t size) { return std::exchange(next_, next_ + size); }

  const char* next_;
  Arena& arena_;
};

[[gnu::always_inline]] inline Key TextKey(Type type, std::string_view text, const char*& long_text) {
  const char* const bytes = text.data();
  if (text.size() <= kShort) [[likely]] {
    const Key mask = kMasks[text.size()];
    return {Load(bytes) & mask.low, (Load(bytes + 8) & mask.high) | uint64_t{Tag(type, text.size())} << 56};
  }
  long_text = bytes;
  return {HashText(text), kLong | uint64_t{Tag(type)} << 56 | text.size()};
}

}  // namespace

void Keys::Encode(const Chunk& fields) {
  low_.resize(fields.rows);
  high_.resize(fields.rows);
  hashes_.resize(fields.rows);
  texts_.resize(fields.rows);
  lasting_ = fields.lasting;
  if (fields.columns.size() != 1 || !EncodeScalars(fields[0])) EncodeAsText(fields);
  if (collide_) {
    std::fill(hashes_.begin(), hashes_.end(), uint64_t{0xF0} << 56);
  } else {
    HashWords(low_.data(), high_.data(), fields.rows, hashes_.data());
  }
}

// Returns false if it left some for EncodeAsText.
bool Keys::EncodeScalars(const Column& column) {
  return column.Visit([low = low_.data(), high = high_.data(), texts = texts_.data(), rows = size()](auto values) {
    bool all = true;
    for (size_t row = 0; row < rows; ++row) {
      const ValueView value = values[row];
      Key key{};
      if (value.has_text()) {
        key = TextKey(value.type(), value.text(), texts[row]);
      } else {
        key = {Bits(value), uint64_t{Tag(value.type())} << 56};
        all &= !value.has_items();
      }
      low[row] = key.low;
      high[row] = key.high;
    }
    return all;
  });
}

void Keys::EncodeAsText(const Chunk& fields) {
  const auto wanted = [&](size_t row) { return fields.columns.size() != 1 || fields[0][row].has_items(); };
  lasting_ = false;
  written_.clear();
  written_.reserve(1);
  // The buffer may move while it grows, so the hashes' place holds where each text ends until all are written.
  for (size_t row = 0; row < fields.rows; ++row) {
    if (wanted(row)) {
      for (const Column& column : fields.columns) Write(column[row], written_);
    }
    hashes_[row] = written_.size();
  }
  size_t start = 0;
  for (size_t row = 0; row < fields.rows; start = hashes_[row++]) {
    if (!wanted(row)) continue;
    const Key key = TextKey(Type::kList, {written_.data() + start, hashes_[row] - start}, texts_[row]);
    low_[row] = key.low;
    high_[row] = key.high;
  }
}

void DecodeKeys(const Key* keys, std::span<const uint32_t> ids, size_t arity, Columns& out) {
  for (const uint32_t id : ids) {
    const Key& key = keys[id];
    const Type type = key.type();
    const std::string_view text = key.is_long()
                                      ? std::string_view(key.long_data(), key.long_size())
                                      : std::string_view(reinterpret_cast<const char*>(&key), key.high >> 56 & kShort);
    if (type == Type::kList) {
      Reader reader(text, out.arena());
      for (size_t field = 0; field < arity; ++field) out[field].Add(reader.Read());
    } else {
      out[0].Add(type < Type::kString ? FromBits(type, key.low) : FromText(type, text));
    }
  }
}

size_t HashValue(ValueView value) {
  if (value.has_text()) return HashText(value.text());
  if (!value.has_items()) return absl::Hash<uint64_t>()(Bits(value));
  size_t hash = 0;
  const auto mix = [&](std::span<const ValueView> items) {
    for (const ValueView item : items) hash = absl::HashOf(hash, HashValue(item));
  };
  if (value.type() == Type::kList) {
    mix(value.items());
  } else {
    mix(SortedEntries(value));
  }
  return hash;
}

}  // namespace trident
