#include "trident/text/secrets.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "trident/text/message.h"

namespace trident {
namespace {

constexpr const char* kHidden = "(a hidden value)";
// A shorter value is hidden only between quotes, as line numbers and words happen to hold it too.
constexpr size_t kShortestBare = 4;
// What follows a text that a message has cut short, and the most that it shows of one, with escapes.
constexpr std::string_view kCut = "...";
constexpr size_t kLongestCut = 400;

// As it is, and as it stands between the quotes of a message and of JSON.
std::vector<std::string> FormsOf(const std::string& secret) {
  std::vector<std::string> forms = {secret, Quote(secret)};
  if (IsUtf8(secret)) forms.push_back(ToJson(secret));
  for (size_t i = 1; i < forms.size(); ++i) forms[i] = forms[i].substr(1, forms[i].size() - 2);
  return forms;
}

// The size of the longest start of `form` with which `text` ends.
size_t Overlap(std::string_view text, std::string_view form) {
  form = form.substr(0, std::min(text.size(), kLongestCut));
  while (!text.ends_with(form)) form.remove_suffix(1);
  return form.size();
}

}  // namespace

std::string WithoutSecrets(std::string_view text, std::span<const std::string> secrets) {
  std::vector<std::pair<std::string, std::string>> hidden;
  for (const std::string& secret : secrets) {
    if (secret.empty()) continue;
    for (const std::string& form : FormsOf(secret)) {
      if (secret.size() >= kShortestBare) {
        hidden.emplace_back(form, kHidden);
      } else {
        for (const char* quote : {"\"", "'"}) hidden.emplace_back(Cat(quote, form, quote), Cat(quote, kHidden, quote));
      }
    }
  }
  std::set<std::pair<std::string, std::string>> starts;
  for (size_t cut = text.find(kCut); cut != std::string_view::npos; cut = text.find(kCut, cut + kCut.size())) {
    for (const auto& form : hidden) {
      if (const size_t size = Overlap(text.substr(0, cut), form.first); size >= kShortestBare)
        starts.emplace(text.substr(cut - size, size + kCut.size()), kHidden);
    }
  }
  hidden.insert(hidden.end(), starts.begin(), starts.end());
  return absl::StrReplaceAll({text.data(), text.size()}, hidden);
}

}  // namespace trident
