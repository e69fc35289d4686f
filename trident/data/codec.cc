#include "trident/data/codec.h"

#include <limits>

#include "trident/data/content.h"
#include "trident/error.h"

namespace trident {
namespace {

// Users' C++ can nest values more deeply than a file can.
constexpr int kDeepest = 10 * kMaxNesting;

[[noreturn]] void Damaged() { throw Error(absl::StatusCode::kDataLoss, "a stored value is damaged"); }

std::string_view Take(std::string_view& bytes, size_t size) {
  if (size > bytes.size()) Damaged();
  return std::exchange(bytes, bytes.substr(size)).substr(0, size);
}

template <bool kKey>
void Write(ValueView value, std::string& out, int depth = 0) {
  out.push_back(static_cast<char>(value.type()));
  if (value.has_text()) {
    WriteVarint(value.text().size(), out);
    out += value.text();
  } else if (value.type() == Type::kInt) {
    WriteVarint(static_cast<uint64_t>(value.as_int()) << 1 ^ static_cast<uint64_t>(value.as_int() >> 63), out);
  } else if (value.type() == Type::kBool) {
    out.push_back(value.as_bool() ? 1 : 0);
  } else if (value.type() == Type::kDouble) {
    double number = value.as_double();
    if (kKey) number = std::isnan(number) ? std::numeric_limits<double>::quiet_NaN() : number + 0.0;
    out.append(reinterpret_cast<const char*>(&number), sizeof number);
  } else if (value.has_items()) {
    if (depth > kDeepest)
      throw Error("a value nests too deeply to be stored; the limit is " + std::to_string(kDeepest));
    WriteVarint(value.items().size(), out);
    if (kKey && value.type() == Type::kMap) {
      for (const ValueView item : SortedEntries(value)) Write<kKey>(item, out, depth + 1);
    } else {
      for (const ValueView item : value.items()) Write<kKey>(item, out, depth + 1);
    }
  }
}

ValueView Read(std::string_view& bytes, Arena& arena, int depth) {
  const auto type = static_cast<Type>(Take(bytes, 1)[0]);
  if (type == Type::kNull) return {};
  if (type == Type::kDouble) {
    double number = 0;
    std::memcpy(&number, Take(bytes, sizeof number).data(), sizeof number);
    return number;
  }
  const uint64_t number = ReadVarint(bytes);
  if (type == Type::kBool) return number != 0;
  if (type == Type::kInt) return static_cast<int64_t>(number >> 1 ^ -(number & 1));
  if (type == Type::kString) return arena.CopyText(Take(bytes, number));
  if (type == Type::kBytes) return Bytes{arena.CopyText(Take(bytes, number))};
  if (type > Type::kMap || number > bytes.size() || depth > kDeepest || (type == Type::kMap && number % 2 != 0))
    Damaged();
  const std::span<ValueView> items = arena.AllocateItems(number);
  for (ValueView& item : items) item = Read(bytes, arena, depth + 1);
  return type == Type::kList ? ValueView::List(items) : ValueView::Map(items);
}

}  // namespace

void WriteVarint(uint64_t number, std::string& out) {
  for (; number >= 0x80; number >>= 7) out.push_back(static_cast<char>(number | 0x80));
  out.push_back(static_cast<char>(number));
}

void WriteValue(ValueView value, std::string& out) { Write<false>(value, out); }
void WriteKey(ValueView value, std::string& out) { Write<true>(value, out); }

uint64_t ReadVarint(std::string_view& bytes) {
  uint64_t number = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const auto byte = static_cast<uint8_t>(Take(bytes, 1)[0]);
    number |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
  Damaged();
}

ValueView ReadValue(std::string_view& bytes, Arena& arena) { return Read(bytes, arena, 0); }

std::string Encode(ValueView value) {
  std::string bytes;
  WriteValue(value, bytes);
  return bytes;
}

Value Decode(std::string_view bytes) {
  Budget budget;
  Arena arena(budget);
  return ReadValue(bytes, arena);
}

}  // namespace trident
