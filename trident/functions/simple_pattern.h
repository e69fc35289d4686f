// A short cut through RE2, which takes some tens of nanoseconds to start on a text, and hundreds to find groups.
#pragma once

#include <re2/re2.h>

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "trident/functions/class_chain.h"
#include "trident/functions/separators.h"

namespace trident {

// A pattern that is a row of ASCII characters and classes, each perhaps repeated, with groups and anchors but no
// alternatives. Its places are found by backtracking, which gives up after a number of steps linear in the text.
class SimplePattern {
 public:
  enum class Outcome : uint8_t { kNoMatch, kMatch, kGaveUp };

  // Empty if the pattern is of another kind, or can match nothing at all.
  static std::optional<SimplePattern> Of(const RE2& pattern);

  // As RE2::Match, for padded UTF-8. If it gives up, it moves `from` to a place before which no match starts.
  Outcome Find(std::string_view text, size_t& from, std::span<re2::StringPiece> groups) const;

  // Its characters, if it is one character or class, perhaps repeated, of which one is enough.
  std::optional<Separators> AsClass() const;

 private:
  static constexpr size_t kMostItems = 32;

  struct Item {
    Separators ascii;
    // By byte. It has those beyond ASCII only if characters need not be counted.
    std::array<bool, 256> accepts{};
    // Whether it also stands for all other characters.
    bool wide = false;
    // Whether what follows might match if it took fewer than it can.
    bool gives_back = false;
    size_t least = 1;
    size_t most = 1;
  };
  // Where each item begins, and then where the last ends.
  using Places = std::array<size_t, kMostItems + 1>;

  bool AddItem(const std::string& atom, std::string_view times);
  bool Prepare();
  void AddLinks(const Item& item);
  static bool GiveBack(const Item& item, const uint8_t* bytes, size_t first, size_t& end);
  Outcome MatchAt(std::string_view text, size_t& start, Places& places, size_t& steps, size_t most_steps) const;

  std::vector<Item> items_;
  // The items of the whole match, and then of each group.
  std::vector<std::pair<size_t, size_t>> groups_;
  Separators starts_;
  // It also has the anchors.
  ClassChain chain_;
};

}  // namespace trident
