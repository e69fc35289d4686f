#include "drpc-server/gateway/access.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "drpc-server/gateway/failure.h"
#include "drpc-server/gateway/secret.h"
#include "trident/text.h"

namespace drpc {
namespace {

constexpr size_t kShortestToken = 16;

std::string_view BearerToken(std::string_view authorization) {
  constexpr absl::string_view kScheme = "Bearer ";
  const absl::string_view header(authorization.data(), authorization.size());
  if (!absl::StartsWithIgnoreCase(header, kScheme)) return {};
  const absl::string_view token = absl::StripAsciiWhitespace(header.substr(kScheme.size()));
  return {token.data(), token.size()};
}

bool IsListed(std::string_view caller, const std::vector<std::string>& names) {
  return caller == kAdmin || (!caller.empty() && std::ranges::find(names, caller) != names.end());
}

absl::Status Refuse(std::string_view caller, std::string_view verb, std::string_view function) {
  const std::string act = std::string(verb) + " function " + trident::Quote(function);
  if (caller.empty()) return Fail(Failure::kUnauthenticated, "a valid token is needed to " + act);
  return Fail(Failure::kNotAllowed, trident::Quote(caller) + " may not " + act);
}

absl::Status CheckToken(const std::string& whose, const std::string& token) {
  if (token.size() >= kShortestToken && std::ranges::all_of(token, absl::ascii_isgraph)) return absl::OkStatus();
  return absl::InvalidArgumentError(whose + " must be at least " + std::to_string(kShortestToken) +
                                    " printable ASCII characters, with no space");
}

}  // namespace

Access::Access(AccessOptions options, std::string admin_token)
    : options_(std::move(options)),
      restricts_calls_(options_.other_functions.call || std::ranges::any_of(options_.functions, [](const auto& entry) {
                         return entry.second.call.has_value();
                       })) {
  options_.tokens[std::string(kAdmin)] = std::move(admin_token);
}

absl::StatusOr<std::string> Access::Identify(const Evidence& evidence) const {
  if (const std::string_view given = BearerToken(evidence.authorization); !given.empty()) {
    if (!evidence.confidential && !options_.plaintext_tokens) {
      return Fail(Failure::kUnauthenticated,
                  "a token from another machine needs TLS, unless the server has --plaintext-tokens true");
    }
    const std::string* holder = nullptr;
    for (const auto& [name, token] : options_.tokens) {
      if (IsSameSecret(given, token)) holder = &name;
    }
    if (holder != nullptr) return *holder;
  }
  return std::string(evidence.certificate_name == kAdmin ? "" : evidence.certificate_name);
}

const FunctionRules& Access::RulesFor(std::string_view function) const {
  const auto found = options_.functions.find(function);
  return found == options_.functions.end() ? options_.other_functions : found->second;
}

absl::Status Access::CheckCall(std::string_view caller, std::string_view function) const {
  const auto& names = RulesFor(function).call;
  return !names || IsListed(caller, *names) ? absl::OkStatus() : Refuse(caller, "call", function);
}

absl::Status Access::CheckServe(std::string_view caller, std::string_view function) const {
  const auto& names = RulesFor(function).serve;
  return (names ? IsListed(caller, *names) : caller == kAdmin) ? absl::OkStatus() : Refuse(caller, "serve", function);
}

absl::Status Access::CheckAdmin(const absl::StatusOr<std::string>& caller) {
  if (!caller.ok() || *caller == kAdmin) return caller.status();
  const std::string need = "this needs the server's admin token, by default the file admin.token in its data folder";
  if (caller->empty()) return Fail(Failure::kUnauthenticated, need);
  return Fail(Failure::kNotAllowed, trident::Quote(*caller) + " is not the admin; " + need);
}

absl::Status CheckTokens(const AccessOptions& options, const std::string& admin_token) {
  if (absl::Status valid = CheckToken("the admin token", admin_token); !valid.ok()) return valid;
  std::map<std::string, std::string> holders = {{admin_token, "the admin token"}};
  for (const auto& [name, token] : options.tokens) {
    const std::string whose = "the token of " + trident::Quote(name);
    if (name.empty() || name == kAdmin) return absl::InvalidArgumentError(whose + " needs another name");
    if (absl::Status valid = CheckToken(whose, token); !valid.ok()) return valid;
    if (const auto [holder, added] = holders.emplace(token, whose); !added) {
      return absl::InvalidArgumentError(whose + " is the same as " + holder->second);
    }
  }
  return absl::OkStatus();
}

}  // namespace drpc
