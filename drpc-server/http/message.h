// HTTP requests and responses, as routes see them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "drpc-server/gateway/access.h"
#include "drpc-server/tcp/session.h"

namespace drpc::http {

class Headers {
 public:
  void Add(std::string_view name, std::string_view value);
  void clear();

  // The first value under a name, which is given in lower case; empty if there is none.
  std::string_view operator[](std::string_view name) const;

 private:
  struct Field {
    size_t start;
    size_t name_size;
    size_t value_size;
  };

  std::string text_;
  std::vector<Field> fields_;
};

struct Request {
  // HEAD is given as GET.
  std::string method;
  // Both are still percent-encoded.
  std::string path;
  std::string query;
  Headers headers;
  std::string body;
  const tcp::Peer* peer = nullptr;
};

inline constexpr std::string_view kText = "text/plain; charset=utf-8";
inline constexpr std::string_view kJson = "application/json";

struct Response {
  int status = 200;
  // Refers to a constant.
  std::string_view content_type = kText;
  std::string body;
  // Further headers. Their values must hold no control character.
  std::vector<std::pair<std::string_view, std::string>> headers;
  // For the header X-Request-Id, unless it is 0.
  uint64_t request_id = 0;
};

// Storm's error body, for a refusal that is HTTP's own.
Response ErrorResponse(int status, std::string_view message);
// The same for a failure in the gateway's table.
Response ErrorResponse(const absl::Status& status);
// The same for a failure of an admin method.
Response AdminErrorResponse(const absl::Status& status);
// 405. `allowed` is a list such as "GET, HEAD".
Response WrongMethod(const Request& request, const std::string& allowed);

absl::StatusOr<std::string> CallerOf(const Access& access, const Request& request);

// The content type in lower case, without its parameters.
std::string MediaTypeOf(const Request& request);

// Nothing if a % is not followed by two hexadecimal digits. A + stays as it is.
std::optional<std::string> PercentDecode(std::string_view text);

bool EqualsIgnoringCase(std::string_view a, std::string_view b);

}  // namespace drpc::http
