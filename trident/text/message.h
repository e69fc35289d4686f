// Pieces of error messages.
#pragma once

#include <concepts>
#include <span>
#include <string>
#include <string_view>

#include "trident/error.h"
#include "trident/text.h"
#include "trident/value.h"

namespace trident {

inline void AppendPiece(std::string& out, std::string_view text) { out += text; }
void AppendPiece(std::string& out, std::integral auto number) { out += std::to_string(number); }

// Joins texts and integers. Debian's absl::StrCat refuses std::string_view.
std::string Cat(const auto&... pieces) {
  std::string out;
  (AppendPiece(out, pieces), ...);
  return out;
}

// "1 field", "2 fields".
std::string Counted(size_t count, std::string_view noun);

// "[args, word]".
std::string Listed(std::span<const std::string> names);

// The type and the start of the content: `the string "abc"`.
std::string Describe(ValueView value);

// The status that the exception being handled stands for, with `where` and a colon before its text.
absl::Status CurrentFailure(std::string_view where);

}  // namespace trident
