// Reads HTTP/1 requests, with Beast.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string_view>

#include "drpc-server/gateway/gateway.h"
#include "drpc-server/http/message.h"
#include "drpc-server/tcp/payload.h"

namespace drpc::http {

class Parser {
 public:
  struct Progress {
    size_t used = 0;
    // Which of the two these bytes completed.
    bool head_done = false;
    bool request_done = false;
    // If so, nothing more can be read.
    std::optional<Response> refusal;
  };

  // A body has the gateway's limit on an argument.
  Parser(const Gateway& gateway, tcp::Inflow& inflow, Request& request);
  ~Parser();

  // Fills in the request, and stops at the end of its head and at its end. After that it begins the next.
  Progress Read(std::string_view bytes);

  bool mid_request() const;
  // These describe the latest request whose head is done.
  bool keep_alive() const;
  bool is_http_1_0() const;

 private:
  class Beast;

  const Gateway& gateway_;
  Request& request_;
  tcp::Payload body_;
  std::unique_ptr<std::optional<Beast>> beast_;
};

// Such as "Not Found".
std::string_view ReasonOf(int status);

}  // namespace drpc::http
