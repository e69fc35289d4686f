// Everything that reads text or bytes from outside, as the fuzzer and the tests drive it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"

namespace drpc::fuzz {

struct Parser {
  // Throws std::logic_error if it gave a wrong result or an unclear refusal.
  bool Accepts(std::string_view input) const;

  std::string name;
  // Refuses by returning false, or by throwing trident::Error.
  bool (*read)(std::string_view input);
  // It accepts each.
  std::vector<std::string> samples;
};

const std::vector<Parser>& Parsers();
std::vector<Parser> ParsersOfInput();
std::vector<Parser> ParsersOfSettings();
std::vector<Parser> ParsersOfStores();

void Require(bool holds, const std::string& otherwise);
// Requires a refusal to be clear.
bool Accepted(const absl::Status& status);

}  // namespace drpc::fuzz
