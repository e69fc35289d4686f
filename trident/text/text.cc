#include "trident/text.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/time/time.h"

namespace trident {
namespace {

constexpr size_t kLongestQuoted = 80;

// Edits of one byte, a swap of two neighbours among them, with case ignored.
size_t Distance(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) { return absl::ascii_tolower(a[i]) == absl::ascii_tolower(b[j]); };
  std::vector<size_t> before(b.size() + 1);
  std::vector<size_t> last(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(last.begin(), last.end(), 0);
  for (size_t i = 0; i < a.size(); ++i) {
    row[0] = i + 1;
    for (size_t j = 0; j < b.size(); ++j) {
      row[j + 1] = std::min({row[j] + 1, last[j + 1] + 1, last[j] + (same(i, j) ? 0 : 1)});
      if (i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j)) row[j + 1] = std::min(row[j + 1], before[j - 1] + 1);
    }
    before.swap(last);
    last.swap(row);
  }
  return last.back();
}

}  // namespace

std::string Quote(std::string_view text) {
  size_t size = std::min(text.size(), kLongestQuoted);
  while (size > 0 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  const std::string shown(text.substr(0, size));
  const std::string escaped = IsUtf8(shown) ? absl::Utf8SafeCHexEscape(shown) : absl::CHexEscape(shown);
  return '"' + escaped + (size < text.size() ? "...\"" : "\"");
}

std::string ToText(ValueView value) {
  return value.type() == Type::kString ? std::string(value.text()) : ToJson(value);
}

std::string Suggest(std::string_view name, std::span<const std::string> known) {
  if (name.size() > kLongestQuoted) return "";
  const std::string* nearest = nullptr;
  size_t least = std::max<size_t>(name.size() / 2, 1) + 1;
  for (const std::string& candidate : known) {
    if (candidate.size() > 2 * kLongestQuoted) continue;
    if (const size_t distance = Distance(name, candidate); distance < least) {
      least = distance;
      nearest = &candidate;
    }
  }
  return nearest == nullptr ? "" : "; did you mean " + Quote(*nearest) + "?";
}

absl::StatusOr<std::chrono::nanoseconds> ParseDuration(std::string_view text) {
  // Abseil knows no days, so they are read as hours and scaled.
  std::string spelling(text);
  const bool days = spelling.ends_with('d') && spelling.find_first_not_of("0123456789.") == spelling.size() - 1;
  if (days) spelling.back() = 'h';
  absl::Duration duration;
  if (absl::ParseDuration(spelling, &duration)) {
    if (days) duration *= 24;
    if (duration > absl::ZeroDuration() && duration <= absl::Hours(24 * 365 * 100)) {
      return absl::ToChronoNanoseconds(duration);
    }
  }
  return absl::InvalidArgumentError(Quote(text) + " is not a duration such as 250ms, 5s, 10m, 2h or 7d");
}

}  // namespace trident
