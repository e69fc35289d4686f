#include "drpc-server/http/browsers.h"

#include <arpa/inet.h>

#include <algorithm>
#include <utility>

#include "trident/text.h"

namespace drpc::http {
namespace {

bool Holds(const std::vector<std::string>& list, std::string_view entry) {
  return std::ranges::any_of(list, [&](const std::string& listed) { return EqualsIgnoringCase(listed, entry); });
}

// HOST[:PORT] of a URL; empty if it is none.
std::string_view AuthorityOf(std::string_view url) {
  const size_t scheme = url.find("://");
  if (scheme == std::string_view::npos) return {};
  url.remove_prefix(scheme + 3);
  return url.substr(0, url.find_first_of("/?#"));
}

std::string_view HostOf(std::string_view authority) {
  return authority.substr(0, authority.starts_with('[') ? authority.find(']') + 1 : authority.find(':'));
}

// Whether no name server has a say in where `host` leads.
bool IsLoopback(std::string_view host) {
  if (host == "127.0.0.1" || host == "[::1]" || host == "::1" || EqualsIgnoringCase(host, "localhost")) return true;
  in_addr address{};
  return host.starts_with("127.") && inet_pton(AF_INET, std::string(host).c_str(), &address) == 1;
}

}  // namespace

BrowserRules::BrowserRules(const std::string& host, std::vector<std::string> origins, std::vector<std::string> hosts)
    : on_loopback_(IsLoopback(host)), origins_(std::move(origins)), hosts_(std::move(hosts)) {}

absl::Status BrowserRules::Check() const {
  for (const std::string& origin : origins_) {
    const std::string_view authority = AuthorityOf(origin);
    if (authority.empty() || !origin.ends_with(authority) || origin.find('*') != std::string::npos) {
      return absl::InvalidArgumentError("allow-origin " + trident::Quote(origin) +
                                        " is not one origin, with no path, such as https://app.example.com");
    }
  }
  for (const std::string& host : hosts_) {
    if (host != HostOf(host) || host.find_first_of("*/") != std::string::npos) {
      return absl::InvalidArgumentError("allow-host " + trident::Quote(host) + " is not one host name, with no port");
    }
  }
  return absl::OkStatus();
}

bool BrowserRules::IsOurHost(std::string_view authority) const {
  return !on_loopback_ || authority.empty() || IsLoopback(HostOf(authority)) || Holds(hosts_, HostOf(authority));
}

bool BrowserRules::IsFromAnotherSite(const Request& request) const {
  const std::string_view site = request.headers["sec-fetch-site"];
  if (!site.empty()) return site != "same-origin" && site != "none";
  // Browsers send that header only to loopback and under TLS, and no Origin for an image or a link.
  std::string_view page = request.headers["origin"];
  if (page.empty()) page = request.headers["referer"];
  if (page.empty()) return false;
  return AuthorityOf(page).empty() || !EqualsIgnoringCase(AuthorityOf(page), request.headers["host"]);
}

std::string_view BrowserRules::ListedOrigin(const Request& request) const {
  if (origins_.empty()) return {};
  const std::string_view origin = request.headers["origin"];
  return Holds(origins_, origin) ? origin : std::string_view();
}

std::optional<Response> BrowserRules::Intercept(const Request& request, bool open_to_links) const {
  if (const std::string_view host = request.headers["host"]; !IsOurHost(host)) {
    return ErrorResponse(403, "the host " + trident::Quote(host) + " is not this loopback port's (allow-host)");
  }
  if (ListedOrigin(request).empty()) {
    if (open_to_links || !IsFromAnotherSite(request)) return std::nullopt;
    return ErrorResponse(403,
                         "a request from another site's page is refused, unless its origin is listed (allow-origin)");
  }
  if (request.method != "OPTIONS") return std::nullopt;
  return Response{
      .headers = {{"Access-Control-Allow-Methods", "GET, POST, PUT, DELETE"},
                  {"Access-Control-Allow-Headers",
                   "Authorization, Content-Type, Drpc-Bytes, Drpc-Timeout, Idempotency-Key, Traceparent, Tracestate"},
                  {"Access-Control-Max-Age", "600"}}};
}

}  // namespace drpc::http
