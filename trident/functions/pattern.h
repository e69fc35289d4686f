#pragma once

#include <re2/re2.h>

#include <memory>
#include <string_view>

#include "trident/functions/simple_pattern.h"
#include "trident/internal/kernel.h"

namespace trident {

// Throws Error if `pattern` is not one of RE2's.
std::shared_ptr<const RE2> CompilePattern(std::string_view pattern);

// Finds a pattern in the texts of a column.
class Pattern {
 public:
  // Throws as CompilePattern does.
  explicit Pattern(std::string_view pattern) : full_(CompilePattern(pattern)), simple_(SimplePattern::Of(*full_)) {}

  // Lanes that work at the same time get their own, since RE2 takes a lock in every match.
  Pattern For(const Lane& lane) const;

  size_t groups() const { return full_->NumberOfCapturingGroups(); }
  std::optional<Separators> AsClass() const { return simple_ ? simple_->AsClass() : std::nullopt; }

  // Whether a padded text has a match from `from` on. Fills `groups` with the first one, and then with its groups.
  bool Find(std::string_view text, size_t from, std::span<re2::StringPiece> groups) const {
    const auto outcome = simple_ ? simple_->Find(text, from, groups) : SimplePattern::Outcome::kGaveUp;
    if (outcome != SimplePattern::Outcome::kGaveUp) return outcome == SimplePattern::Outcome::kMatch;
    return full_->Match(text, from, text.size(), RE2::UNANCHORED, groups.data(), static_cast<int>(groups.size()));
  }

 private:
  std::shared_ptr<const RE2> full_;
  std::optional<SimplePattern> simple_;
};

// The place after the character at `at`; past the end for the end.
size_t NextCharacter(std::string_view text, size_t at);

inline std::string_view View(re2::StringPiece piece) { return {piece.data(), piece.size()}; }

}  // namespace trident
