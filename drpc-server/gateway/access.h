// Names callers, and says what each may do.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "drpc/security.h"

namespace drpc {

// The name of whoever holds the admin token. No token or certificate can have it. An anonymous caller's name is empty.
inline constexpr std::string_view kAdmin = "(admin)";

// What a door knows of a caller.
struct Evidence {
  // The Authorization header, as in "Bearer TOKEN".
  std::string_view authorization;
  // The common name of a certificate that the door has verified.
  std::string_view certificate_name;
  // Whether it came under TLS, or from this machine.
  bool confidential = false;
};

// Immutable. Its errors are Failure::kUnauthenticated for an anonymous caller, and else Failure::kNotAllowed.
class Access {
 public:
  // With an empty token, nobody is the admin.
  explicit Access(AccessOptions options = {}, std::string admin_token = "");

  // Whether any function has a list of callers. If none has, a door need not name those who only call.
  bool restricts_calls() const { return restricts_calls_; }

  // A token comes before a certificate. A token that is not known counts as none.
  absl::StatusOr<std::string> Identify(const Evidence& evidence) const;

  const FunctionRules& RulesFor(std::string_view function) const;
  absl::Status CheckCall(std::string_view caller, std::string_view function) const;
  absl::Status CheckServe(std::string_view caller, std::string_view function) const;
  // Of what Identify gave, whose error it passes on.
  static absl::Status CheckAdmin(const absl::StatusOr<std::string>& caller);

 private:
  AccessOptions options_;
  bool restricts_calls_;
};

// Refuses a token that is easily guessed, that a header cannot carry, or that two callers share.
absl::Status CheckTokens(const AccessOptions& options, const std::string& admin_token);

}  // namespace drpc
