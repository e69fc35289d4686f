#pragma once

#include <re2/re2.h>

#include <memory>
#include <string_view>

#include "trident/internal/kernel.h"

namespace trident {

// Throws Error if `pattern` is not one of RE2's.
std::shared_ptr<const RE2> CompilePattern(std::string_view pattern);

// The pattern for one lane. Lanes that work at the same time get their own, since RE2 takes a lock in every match.
std::shared_ptr<const RE2> PatternFor(const Lane& lane, const std::shared_ptr<const RE2>& shared);

// The place after the character at `at`; past the end for the end.
size_t NextCharacter(std::string_view text, size_t at);

inline std::string_view View(re2::StringPiece piece) { return {piece.data(), piece.size()}; }

}  // namespace trident
