// Each commit stores what it replaced, for a few seconds. With that a reader goes on seeing the moment of its first
// read, and holds nothing in the database.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "trident/state/shared/database.h"

namespace trident {

// Debian's Abseil has a string_view of its own.
inline absl::string_view AsKey(std::string_view key) { return {key.data(), key.size()}; }

// A reader that is under way while more than this of a table is replaced cannot read that table again.
inline constexpr size_t kMostUndoBytes = size_t{32} << 20;

// How much an undo says of a table.
enum class Undone : uint8_t {
  kKeys,   // The values that these keys had.
  kWhole,  // All that it had.
  kLost,   // It had too much to keep.
};

std::string BeginUndo(int64_t stamp_before, int64_t stamp);
// `items` are keys, each before its value.
void AddToUndo(std::string_view table, Undone undone, std::string_view items, std::string& undo);

// What has been replaced since some commit.
class Past {
 public:
  struct Table {
    // The value that `key` had then, or null if it has not changed.
    const std::string* Find(std::string_view key) const;

    Undone undone = Undone::kKeys;
    absl::flat_hash_map<std::string, std::string> values;
    size_t bytes = 0;
  };

  explicit Past(SharedDatabase::Head then) : then_(then), known_(then) {}

  const SharedDatabase::Head& then() const { return then_; }
  // The last commit whose undo it has.
  const SharedDatabase::Head& known() const { return known_; }

  // `undos` are those after known(). Throws Conflict unless they lead from there to `head`.
  void Learn(std::span<const std::string> undos, SharedDatabase::Head head);
  // Throws Conflict if that is lost.
  const Table& Of(std::string_view table) const;

 private:
  SharedDatabase::Head then_;
  SharedDatabase::Head known_;
  std::map<std::string, Table, std::less<>> tables_;
};

}  // namespace trident
