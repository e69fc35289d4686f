#include "drpc-server/console/routes.h"

#include <algorithm>
#include <utility>

#include "drpc-server/console/page_files.h"
#include "trident/text.h"

namespace drpc::console {
namespace {

using http::Request;
using http::Response;

constexpr std::string_view kFolder = "/console/";

// With no Trusted Types policy, the browser refuses every way of turning a string into markup or code.
constexpr const char* kPolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

std::string_view TypeOf(std::string_view path) {
  if (path.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  return path.ends_with(".svg") ? "image/svg+xml" : "text/html; charset=utf-8";
}

Response FileAt(const Request& request, std::string_view path) {
  if (request.method != "GET") return http::WrongMethod(request, "GET, HEAD");
  const std::span<const PageFile> files = PageFiles();
  const auto found = std::ranges::find(files, path, &PageFile::path);
  if (found == files.end()) return http::ErrorResponse(404, "no page " + trident::Quote(request.path));
  return {.content_type = TypeOf(path),
          .body = std::string(found->text),
          .headers = {{"Content-Security-Policy", kPolicy},
                      {"Cross-Origin-Opener-Policy", "same-origin"},
                      {"Referrer-Policy", "same-origin"}}};
}

Response SignIn(const Access& access, Invitations& invitations, const std::string& token, const Request& request) {
  if (request.method != "POST") return http::WrongMethod(request, "POST");
  if (!invitations.Redeem(request.body))
    return http::ErrorResponse(401, "this link has expired or has been used; run `drpc console` again");
  // The token goes only where it could have come from.
  const auto accepted =
      access.Identify({.authorization = "Bearer " + token, .confidential = request.peer->confidential});
  return accepted.ok() ? Response{.body = token} : http::ErrorResponse(accepted.status());
}

template <typename Answer>
http::Route Answering(std::string path, Answer answer) {
  return {std::move(path), [answer = std::move(answer)](Request& request, const std::shared_ptr<http::Responder>& to) {
            to->Respond(answer(request));
            return nullptr;
          }};
}

}  // namespace

http::Route PageRoute() {
  http::Route route = Answering("/", [](const Request& request) { return FileAt(request, "index.html"); });
  route.open_to_links = true;
  return route;
}

http::Route FilesRoute() {
  return Answering(std::string(kFolder) + '*', [](const Request& request) {
    return FileAt(request, std::string_view(request.path).substr(kFolder.size()));
  });
}

http::Route SignInRoute(const Access& access, Invitations& invitations, std::string admin_token) {
  return Answering("/sign-in",
                   std::bind_front(SignIn, std::cref(access), std::ref(invitations), std::move(admin_token)));
}

}  // namespace drpc::console
