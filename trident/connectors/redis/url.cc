#include "trident/connectors/redis/url.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/ascii.h"
#include "trident/error.h"

namespace trident::redis {
namespace {

constexpr std::string_view kScheme = "redis://";

[[noreturn]] void Malformed() {
  throw Error(
      "`url` must be redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]; within a name or a password, write @ as %40, / "
      "as %2F and % as %25");
}

unsigned NumberOf(std::string_view digits, unsigned most, int base = 10) {
  unsigned number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number, base);
  if (error != std::errc() || end != digits.end() || number > most) Malformed();
  return number;
}

std::string Unescaped(std::string_view text) {
  std::string bytes;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      bytes += text[at];
      continue;
    }
    if (at + 2 >= text.size()) Malformed();
    bytes += static_cast<char>(NumberOf(text.substr(at + 1, 2), UINT8_MAX, 16));
    at += 2;
  }
  return bytes;
}

}  // namespace

Address ParseUrl(std::string_view url) {
  if (url.starts_with("rediss://")) throw Error("the Redis store has no TLS; reach Redis through a tunnel that has");
  if (!url.starts_with(kScheme)) Malformed();
  url.remove_prefix(kScheme.size());
  Address address;
  if (const size_t slash = url.find('/'); slash != std::string_view::npos) {
    if (slash + 1 < url.size()) address.database = std::to_string(NumberOf(url.substr(slash + 1), INT32_MAX));
    url = url.substr(0, slash);
  }
  if (const size_t at = url.rfind('@'); at != std::string_view::npos) {
    const std::string_view login = url.substr(0, at);
    const size_t colon = login.find(':');
    // As redis-cli has it, a lone word is the password.
    if (colon != std::string_view::npos) address.user = Unescaped(login.substr(0, colon));
    address.password = Unescaped(login.substr(colon + 1));
    url.remove_prefix(at + 1);
  }
  if (const size_t colon = url.rfind(':'); colon != std::string_view::npos && !url.ends_with(']')) {
    address.port = static_cast<int>(NumberOf(url.substr(colon + 1), UINT16_MAX));
    url = url.substr(0, colon);
  }
  const bool bracketed = url.starts_with('[') && url.ends_with(']');
  address.host = bracketed ? url.substr(1, url.size() - 2) : url;
  const auto fits = [&](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == (bracketed ? ':' : '_');
  };
  if (address.host.empty() || !std::ranges::all_of(address.host, fits)) Malformed();
  return address;
}

}  // namespace trident::redis
