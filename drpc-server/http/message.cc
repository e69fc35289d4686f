#include "drpc-server/http/message.h"

#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "drpc-server/gateway/failure.h"
#include "drpc-server/http/parser.h"
#include "trident/text.h"
#include "trident/value.h"

namespace drpc::http {
namespace {

int StatusOf(Failure failure) {
  switch (failure) {
    case Failure::kFunctionFailed:
      return 400;
    case Failure::kUnauthenticated:
      return 401;
    case Failure::kNotAllowed:
      return 403;
    case Failure::kNoSuchFunction:
      return 404;
    case Failure::kWritesState:
      return 405;
    case Failure::kOverLimit:
      return 413;
    case Failure::kQueueFull:
      return 429;
    case Failure::kShuttingDown:
    case Failure::kDeclined:
    case Failure::kUnavailable:
      return 503;
    case Failure::kDeadlinePassed:
      return 504;
  }
  return 500;
}

std::string StormNameOf(int status) {
  if (status == 401 || status == 403) return std::to_string(status) + ' ' + std::string(ReasonOf(status));
  return status == 503 ? "SERVER_SHUTDOWN" : status == 504 ? "SERVER_TIMEOUT" : "FAILED_REQUEST";
}

}  // namespace

void Headers::Add(std::string_view name, std::string_view value) {
  fields_.push_back({text_.size(), name.size(), value.size()});
  text_.append(name).append(value);
}

void Headers::clear() {
  text_.clear();
  fields_.clear();
}

std::string_view Headers::operator[](std::string_view name) const {
  const std::string_view text = text_;
  for (const Field& field : fields_) {
    if (EqualsIgnoringCase(text.substr(field.start, field.name_size), name)) {
      return text.substr(field.start + field.name_size, field.value_size);
    }
  }
  return {};
}

Response ErrorResponse(int status, std::string_view message) {
  Response response{status, kJson,
                    R"({"error":")" + StormNameOf(status) + R"(","errorMessage":)" + trident::ToJson(message) + '}'};
  if (status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  return response;
}

Response ErrorResponse(const absl::Status& status) {
  const Failure failure = Classify(status);
  const std::string message(Presentable(status).message());
  if (failure != Failure::kWritesState) return ErrorResponse(StatusOf(failure), message);
  Response response = ErrorResponse(StatusOf(failure), message + "; use POST");
  response.headers.emplace_back("Allow", "POST");
  return response;
}

Response AdminErrorResponse(const absl::Status& status) {
  const std::string message(Presentable(status).message());
  switch (status.code()) {
    case absl::StatusCode::kNotFound:
      return ErrorResponse(404, message);
    case absl::StatusCode::kAlreadyExists:
    case absl::StatusCode::kFailedPrecondition:
    case absl::StatusCode::kAborted:
      return ErrorResponse(409, message);
    case absl::StatusCode::kInternal:
    case absl::StatusCode::kUnknown:
    case absl::StatusCode::kDataLoss:
      return ErrorResponse(500, message);
    default:
      return ErrorResponse(status);
  }
}

Response WrongMethod(const Request& request, const std::string& allowed) {
  Response response = ErrorResponse(405, "the method is " + trident::Quote(request.method) + "; use " + allowed);
  response.headers.emplace_back("Allow", allowed);
  return response;
}

absl::StatusOr<std::string> CallerOf(const Access& access, const Request& request) {
  return access.Identify(
      {request.headers["authorization"], request.peer->certificate_name, request.peer->confidential});
}

std::string MediaTypeOf(const Request& request) {
  const std::string_view header = request.headers["content-type"];
  std::string type(header.substr(0, header.find(';')));
  absl::StripAsciiWhitespace(&type);
  absl::AsciiStrToLower(&type);
  return type;
}

std::optional<std::string> PercentDecode(std::string_view text) {
  std::string decoded;
  for (size_t escape = 0; (escape = text.find('%')) != std::string_view::npos; text.remove_prefix(escape + 3)) {
    const std::string_view digits = text.substr(escape + 1, 2);
    unsigned char byte = 0;
    if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr - digits.begin() != 2) return std::nullopt;
    decoded.append(text.substr(0, escape)).push_back(static_cast<char>(byte));
  }
  decoded.append(text);
  return decoded;
}

bool EqualsIgnoringCase(std::string_view a, std::string_view b) {
  return a.size() == b.size() && absl::EqualsIgnoreCase({a.data(), a.size()}, {b.data(), b.size()});
}

}  // namespace drpc::http
