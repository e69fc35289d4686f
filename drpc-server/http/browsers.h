// Keeps other sites' pages from using a visitor's browser to reach the server.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "drpc-server/http/message.h"

namespace drpc::http {

class BrowserRules {
 public:
  // `host` is the one that the door listens on.
  BrowserRules(const std::string& host, std::vector<std::string> origins, std::vector<std::string> hosts);

  // Refuses an entry that no request could match.
  absl::Status Check() const;

  // The answer to a request that must not reach a route: a refusal, or a preflight's permission.
  std::optional<Response> Intercept(const Request& request, bool open_to_links) const;
  // The request's origin, if it is listed and so may read the response; or else empty.
  std::string_view ListedOrigin(const Request& request) const;

 private:
  bool IsOurHost(std::string_view authority) const;
  bool IsFromAnotherSite(const Request& request) const;

  bool on_loopback_;
  std::vector<std::string> origins_;
  std::vector<std::string> hosts_;
};

}  // namespace drpc::http
