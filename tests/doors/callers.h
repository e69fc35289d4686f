// A server with every door open, and plain blocking callers for it.
#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <string_view>

#include "drpc-server/gateway/gateway.h"
#include "drpc/server_test.h"
#include "tests/drpc-server/functions.h"

namespace drpc {

// A connection on loopback. What fails throws.
class Wire {
 public:
  explicit Wire(const std::string& address);
  Wire(const Wire&) = delete;
  ~Wire();

  void Send(std::string_view bytes) const;
  void EndOutput() const;
  std::string Read(size_t size);
  std::string ReadThrough(std::string_view end);
  // Waits for a byte or the end.
  bool AtEnd();

 private:
  bool Fill();

  int socket_;
  std::string input_;
};

struct HttpAnswer {
  int status = 0;
  std::string head;
  std::string body;
};

// Each of `headers` ends in CRLF.
std::string HttpRequest(const std::string& method_and_target, const std::string& body = "",
                        const std::string& headers = "Host: localhost\r\n");
HttpAnswer ReadHttp(Wire& wire, bool has_body = true);

inline std::string Filler(size_t bytes) {
  std::string filler(bytes, 'x');
  return filler;
}

// Four bytes, the highest first.
std::string BigEndian(size_t number);
// A strict or lax call whose fields 1, 2 and so on are these strings.
std::string ThriftCall(const std::string& method, const std::vector<std::string>& fields, bool strict = true);
// The answer to `execute`: its result, or "TYPE: message".
std::string ReadThrift(Wire& wire);

// Thrift's own client for the invocations port.
class Poller {
 public:
  struct Request {
    std::string id;
    std::string args;
  };

  explicit Poller(const std::string& address);
  ~Poller();

  // A refusal throws std::runtime_error, with its message.
  Request Fetch(const std::string& function);
  // Polls until there is one.
  Request Await(const std::string& function);
  void Succeed(const std::string& id, const std::string& result);
  void Fail(const std::string& id);
  void Fail(const std::string& id, int type, const std::string& message);

 private:
  struct Client;
  std::unique_ptr<Client> client_;
};

class DoorsTest : public ServerTest {
 protected:
  DoorsTest() { options().thrift_port = options().invocations_port = options().http_port = 0; }

  // Serves these, `echo` and `held`.
  void Serve(Functions functions = {});

  HttpAnswer Http(const std::string& request);
  std::string Thrift(const std::string& function, const std::string& args);

  std::shared_ptr<Held> held_ = std::make_shared<Held>();
};

}  // namespace drpc
