#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"

namespace trident {

// `text` without the values that came from the environment.
inline std::string WithoutSecrets(std::string_view text, std::span<const std::string> secrets) {
  // Hiding a shorter value would garble the line numbers and words that happen to hold it.
  constexpr size_t kShortestSecret = 4;
  std::vector<std::pair<std::string, std::string>> hidden;
  for (const std::string& secret : secrets) {
    if (secret.size() >= kShortestSecret) hidden.emplace_back(secret, "(a hidden value)");
  }
  return absl::StrReplaceAll({text.data(), text.size()}, hidden);
}

}  // namespace trident
