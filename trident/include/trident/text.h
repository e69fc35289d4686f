// Text routines that the engine shares with the programs around it.
#pragma once

#include <chrono>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "trident/value.h"

namespace trident {

bool IsUtf8(std::string_view text);

// `text` in double quotes for a message: escaped, valid UTF-8, and cut short if it is long.
std::string Quote(std::string_view text);

// A string as it is, and any other value as JSON.
std::string ToText(ValueView value);

// `; did you mean "word"?` for the nearest of `known`, or nothing if none is near. Quick for a name of any length.
std::string Suggest(std::string_view name, std::span<const std::string> known);

// Reads a positive duration such as 250ms, 5s, 10m, 1h30m or 7d.
absl::StatusOr<std::chrono::nanoseconds> ParseDuration(std::string_view text);

}  // namespace trident
