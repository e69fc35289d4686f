#include "drpc-server/http/door.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "drpc-server/http/browsers.h"
#include "drpc-server/http/parser.h"
#include "trident/text.h"
#include "trident/trace.h"

namespace drpc::http {
namespace {

constexpr std::string_view kVersion = "HTTP/1.1 ";
// A chunk's size may start with a zero, and the last one's does.
constexpr std::string_view kChunkPrefix = "0";
// Room for the usual headers and a short body.
constexpr size_t kUsualHeadBytes = 256;

// What every connection shares.
struct Site {
  const Route* Find(std::string_view path) const {
    const auto found = std::ranges::find_if(routes, [&](const Route& route) {
      const std::string_view pattern = route.path;
      return pattern.ends_with('*') ? path.starts_with(pattern.substr(0, pattern.size() - 1)) : path == pattern;
    });
    return found == routes.end() ? nullptr : &*found;
  }

  const Gateway& gateway;
  tcp::Inflow& inflow;
  BrowserRules browsers;
  std::vector<Route> routes;
};

class Session final : public tcp::Session, public Responder {
 public:
  Session(const Site& site, tcp::Connection& connection)
      : site_(site), connection_(connection), request_{.peer = &connection.peer()} {}

  size_t Receive(std::string_view bytes) override {
    Parser::Progress progress = parser_.Read(bytes);
    if (progress.refusal) {
      const Route* const route = progress.refusal->status == 413 ? site_.Find(request_.path) : nullptr;
      if (route != nullptr && route->on_too_long) route->on_too_long(request_, *progress.refusal);
      headers_only_ = request_.method == "HEAD";
      connection_.Send(Write(*std::move(progress.refusal), false));
    } else if (progress.head_done && !Admit(progress.request_done)) {
      return progress.used;
    } else if (progress.request_done) {
      connection_.OnLoss(route_->handle(request_, {connection_.Pause(), this}));
    }
    return progress.used;
  }

  bool mid_request() const override { return parser_.mid_request(); }
  std::string_view answer_prefix() const override { return kVersion; }

  void Respond(Response response) override {
    std::string().swap(request_.body);
    connection_.Answer(std::exchange(streaming_, false) ? EndOfStream(response)
                                                        : Write(std::move(response), parser_.keep_alive()));
  }

  bool Stream(Response part) override {
    if (headers_only_) return false;
    const std::string chunk = Chunk(part.body);
    part.body.clear();
    std::string head = std::exchange(streaming_, true) ? "" : Write(std::move(part), ReusableAfterStream(), true).head;
    head += chunk;
    return head.empty() || connection_.SendPart(std::move(head), parser_.is_http_1_0() ? "" : kChunkPrefix);
  }

 private:
  // HTTP/1.0 has no chunks: its body ends with the connection.
  bool ReusableAfterStream() const { return parser_.keep_alive() && !parser_.is_http_1_0(); }

  std::string Chunk(const std::string& text) const {
    if (text.empty() || parser_.is_http_1_0()) return text;
    return absl::StrCat(std::string(kChunkPrefix), absl::Hex(text.size()), "\r\n", text, "\r\n");
  }

  tcp::Output EndOfStream(const Response& response) const {
    if (response.status != 200) return {.head = Chunk(response.body + '\n'), .last = true};
    return {.head = Chunk(response.body) + (parser_.is_http_1_0() ? "" : "0\r\n\r\n"), .last = !ReusableAfterStream()};
  }

  // Judges a request by its head, before any of its body is read.
  bool Admit(bool whole) {
    headers_only_ = request_.method == "HEAD";
    if (headers_only_) request_.method = "GET";
    route_ = site_.Find(request_.path);
    std::optional<Response> answer = site_.browsers.Intercept(request_, route_ != nullptr && route_->open_to_links);
    if (!answer && route_ == nullptr) {
      answer = ErrorResponse(404, "no page " + trident::Quote(request_.path) + "; functions are at /drpc/FUNCTION");
    }
    if (answer) {
      connection_.Send(Write(*std::move(answer), whole && parser_.keep_alive()));
      return false;
    }
    if (!whole && !parser_.is_http_1_0() && EqualsIgnoringCase(request_.headers["expect"], "100-continue")) {
      connection_.Send({"HTTP/1.1 100 Continue\r\n\r\n"});
    }
    return true;
  }

  tcp::Output Write(Response response, bool keep_alive, bool streamed = false) const {
    tcp::Output output{.last = !keep_alive || site_.gateway.draining()};
    std::string& head = output.head;
    const auto add = [&](std::string_view name, std::string_view value) {
      head.append(name).append(": ").append(value).append("\r\n");
    };
    head.reserve(kUsualHeadBytes);
    head.append(kVersion).append(std::to_string(response.status)).append(" ").append(ReasonOf(response.status));
    head.append("\r\nX-Content-Type-Options: nosniff\r\nCache-Control: no-store\r\n");
    add("Content-Type", response.content_type);
    if (!streamed) add("Content-Length", std::to_string(response.body.size()));
    if (streamed && !parser_.is_http_1_0()) add("Transfer-Encoding", "chunked");
    if (output.last || parser_.is_http_1_0()) add("Connection", output.last ? "close" : "keep-alive");
    if (const std::string_view origin = site_.browsers.ListedOrigin(request_); !origin.empty()) {
      add("Access-Control-Allow-Origin", origin);
      add("Access-Control-Expose-Headers", "X-Request-Id");
    }
    if (response.request_id != 0) add("X-Request-Id", trident::FormatRequestId(response.request_id));
    for (const auto& [name, value] : response.headers) add(name, value);
    head.append("\r\n");
    if (!headers_only_) output.body = std::move(response.body);
    return output;
  }

  const Site& site_;
  tcp::Connection& connection_;
  Request request_;
  Parser parser_{site_.gateway, site_.inflow, request_};
  const Route* route_ = nullptr;
  bool headers_only_ = false;
  bool streaming_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Door>> OpenDoor(tcp::Network& network, const Gateway& gateway,
                                               const ServerOptions& options, std::vector<Route> routes) {
  Site site{
      gateway, network.inflow(), {options.host, options.allowed_origins, options.allowed_hosts}, std::move(routes)};
  if (absl::Status valid = site.browsers.Check(); !valid.ok()) return valid;
  return network.Listen(
      {"http", options.host, options.http_port, options.tls,
       [site = std::move(site)](tcp::Connection& connection) { return std::make_unique<Session>(site, connection); }});
}

}  // namespace drpc::http
