// Everything that reads text or bytes from outside, as the fuzzer and the tests drive it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace drpc::fuzz {

struct Parser {
  std::string name;
  // Returns whether it accepted the input. Throws std::logic_error if it gave a wrong result or an unclear refusal.
  bool (*read)(std::string_view input);
  // It accepts each.
  std::vector<std::string> samples;
};

const std::vector<Parser>& Parsers();

}  // namespace drpc::fuzz
