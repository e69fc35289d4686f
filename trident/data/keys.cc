#include "trident/data/keys.h"

#include <array>
#include <cmath>
#include <cstring>

#include "absl/hash/hash.h"
#include "trident/data/column_loops.h"
#include "trident/data/content.h"
#include "trident/data/hash.h"
#include "trident/data/long_keys.h"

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
char* WriteSized(ValueView value, char* out);

// Returns the end of what it wrote, and may spoil the 16 bytes from there.
[[gnu::always_inline]] inline char* Write(ValueView value, char* out) {
  if (value.type() < Type::kString) {
    const uint64_t bits = Bits(value);
    const size_t size = (71 - std::countl_zero(bits)) / 8;
    *out = static_cast<char>(Tag(value.type(), size));
    std::memcpy(out + 1, &bits, sizeof bits);
    return out + 1 + size;
  }
  if (!value.has_text() || value.text().size() >= kShort) return WriteSized(value, out);
  *out = static_cast<char>(Tag(value.type(), value.text().size()));
  std::memcpy(out + 1, value.text().data(), kShort + 1);
  return out + 1 + value.text().size();
}

char* WriteSized(ValueView value, char* out) {
  const uint64_t size = value.has_text() ? value.text().size() : value.items().size();
  *out++ = static_cast<char>(Tag(value.type(), kShort));
  std::memcpy(out, &size, sizeof size);
  out += sizeof size;
  if (value.has_text()) return std::ranges::copy(value.text(), out).out;
  if (value.type() == Type::kList) {
    for (const ValueView item : value.items()) out = Write(item, out);
  } else {
    for (const ValueView item : SortedEntries(value)) out = Write(item, out);
  }
  return out;
}

size_t RoomForItems(ValueView value);

// At least as many bytes as Write needs.
[[gnu::always_inline]] inline size_t RoomFor(ValueView value) {
  return 1 + sizeof(uint64_t) + (value.has_text() ? value.text().size() : value.has_items() ? RoomForItems(value) : 0);
}

size_t RoomForItems(ValueView value) {
  size_t room = 0;
  for (const ValueView item : value.items()) room += RoomFor(item);
  return room;
}

class Reader {
 public:
  Reader(std::string_view text, Arena& arena) : next_(text.begin()), arena_(arena) {}

  ValueView Read() {
    const auto type = static_cast<Type>(*next_ >> 4);
    size_t size = *next_++ & kShort;
    if (size == kShort) size = LoadWord(Take(sizeof size));
    if (type < Type::kString) return FromBits(type, LoadWord(Take(size)) & kMasks[size].low);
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

std::string_view TextOf(const Key& key) {
  return key.is_long() ? std::string_view(key.long_data(), key.long_size())
                       : std::string_view(reinterpret_cast<const char*>(&key), key.high >> 56 & kShort);
}

[[gnu::always_inline]] inline ValueView OnlyField(const Key& key, Arena& arena) {
  const Type type = key.type();
  if (type < Type::kString) return FromBits(type, key.low);
  return type == Type::kList ? Reader(TextOf(key), arena).Read() : FromText(type, TextOf(key));
}

const MediumText::Seeds& TextSeeds() {
  static const MediumText::Seeds seeds = DrawSeeds<std::tuple_size_v<MediumText::Seeds>>();
  return seeds;
}

[[gnu::always_inline]] inline uint64_t HashLong(std::string_view text, const MediumText::Seeds& seeds) {
  return text.size() <= MediumText::kLongest ? MediumText(text.data(), text.size()).Hash(seeds) : HashText(text);
}

[[gnu::always_inline]] inline Key TextKey(Type type, std::string_view text, const MediumText::Seeds& seeds,
                                          const char*& long_text) {
  const char* const bytes = text.data();
  if (text.size() <= kShort) [[likely]] {
    const Key mask = kMasks[text.size()];
    return {LoadWord(bytes) & mask.low, (LoadWord(bytes + 8) & mask.high) | uint64_t{Tag(type, text.size())} << 56};
  }
  long_text = bytes;
  return {HashLong(text, seeds), kLong | uint64_t{Tag(type)} << 56 | text.size()};
}

}  // namespace

void Keys::Encode(const Chunk& fields) {
  Resize(fields.rows);
  lasting_ = fields.lasting;
  if (fields.columns.size() != 1 || !EncodeScalars(fields[0])) EncodeAsText(fields);
  Hash();
}

void Keys::Load(const Key* stored, std::span<const uint32_t> ids) {
  Resize(ids.size());
  lasting_ = false;
  const MediumText::Seeds& seeds = TextSeeds();
  for (size_t row = 0; row < ids.size(); ++row) {
    const Key key = stored[ids[row]];
    low_[row] = key.is_long() ? HashLong({key.long_data(), key.long_size()}, seeds) : key.low;
    high_[row] = key.high;
    texts_[row] = key.long_data();
  }
  Hash();
}

void Keys::Resize(size_t rows) {
  low_.resize(rows);
  high_.resize(rows);
  hashes_.resize(rows);
  texts_.resize(rows);
}

void Keys::Hash() {
  if (collide_) {
    std::fill(hashes_.begin(), hashes_.end(), uint64_t{0xF0} << 56);
  } else {
    HashWords(low_.data(), high_.data(), size(), hashes_.data());
  }
}

// Returns false if it left some for EncodeAsText.
bool Keys::EncodeScalars(const Column& column) {
  const MediumText::Seeds& seeds = TextSeeds();
  return column.Visit(
      [&seeds, low = low_.data(), high = high_.data(), texts = texts_.data(), rows = size()](auto values) {
        bool all = true;
        for (size_t row = 0; row < rows; ++row) {
          const ValueView value = values[row];
          Key key{};
          if (value.has_text()) {
            FetchAhead(values, rows, row);
            key = TextKey(value.type(), value.text(), seeds, texts[row]);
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

// The texts lie one after another, and may move until all are written. Until then the hashes' place holds their ends.
void Keys::EncodeAsText(const Chunk& fields) {
  lasting_ = false;
  const size_t rows = size();
  const std::span<const Column> columns = fields.columns;
  const ValueView* const only = columns.size() == 1 ? columns[0].views() : nullptr;
  uint64_t* const ends = hashes_.data();
  // A key of no fields is empty, but is read with its padding like any other.
  written_.reserve(1);
  char* written = written_.data();
  size_t room = written_.size();
  size_t end = 0;
  const auto write = [&](ValueView value) __attribute__((always_inline)) {
    if (const size_t needed = end + RoomFor(value); needed > room) [[unlikely]] {
      written_.resize(room = needed + needed / 4);
      written = written_.data();
    }
    end = Write(value, written + end) - written;
  };
  for (size_t row = 0; row < rows; ++row) {
    if (only == nullptr || only[row].has_items()) {
      for (const Column& column : columns) {
        column.Visit([&](auto values) __attribute__((always_inline)) {
          FetchAhead(values, rows, row);
          write(values[row]);
        });
      }
    }
    ends[row] = end;
  }

  const MediumText::Seeds& seeds = TextSeeds();
  const char** const texts = texts_.data();
  uint64_t* const low = low_.data();
  uint64_t* const high = high_.data();
  for (size_t row = 0, start = 0; row < rows; start = ends[row++]) {
    if (only != nullptr && ends[row] == start) continue;
    const Key key = TextKey(Type::kList, {written + start, ends[row] - start}, seeds, texts[row]);
    low[row] = key.low;
    high[row] = key.high;
  }
}

void DecodeKeys(const Key* keys, std::span<const uint32_t> ids, size_t arity, Columns& out) {
  if (arity == 1 && !Column{out[0].type()}.is_numbers()) {
    ValueView* values = out[0].Extend<ValueView>(ids.size());
    for (const uint32_t id : ids) *values++ = OnlyField(keys[id], out.arena());
  } else if (arity == 1) {
    for (const uint32_t id : ids) out[0].Add(OnlyField(keys[id], out.arena()));
  } else {
    for (const uint32_t id : ids) {
      Reader reader(TextOf(keys[id]), out.arena());
      for (size_t field = 0; field < arity; ++field) out[field].Add(reader.Read());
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
