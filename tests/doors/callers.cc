#include "tests/doors/callers.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <thrift/TApplicationException.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>
#include <thrift/transport/TSocket.h>
#include <unistd.h>

#include <array>
#include <system_error>

#include "storm/DistributedRPC.h"
#include "storm/DistributedRPCInvocations.h"

namespace drpc {
namespace {

namespace transport = apache::thrift::transport;
using apache::thrift::protocol::TBinaryProtocol;

int PortOf(const std::string& address) { return std::stoi(address.substr(address.rfind(':') + 1)); }

void Check(bool ok, const char* what) {
  if (!ok) throw std::system_error(errno, std::generic_category(), what);
}

}  // namespace

Wire::Wire(const std::string& address) : socket_(socket(AF_INET, SOCK_STREAM, 0)) {
  const sockaddr_in to{AF_INET, htons(PortOf(address)), {htonl(INADDR_LOOPBACK)}};
  Check(connect(socket_, reinterpret_cast<const sockaddr*>(&to), sizeof to) == 0, "connect");
  const timeval patience{.tv_sec = 60};
  setsockopt(socket_, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  const int on = 1;
  setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

Wire::~Wire() { close(socket_); }

void Wire::Send(std::string_view bytes) const {
  Check(send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes), "send");
}

void Wire::EndOutput() const { shutdown(socket_, SHUT_WR); }

bool Wire::Fill() {
  std::array<char, 65'536> bytes;
  const ssize_t size = recv(socket_, bytes.data(), bytes.size(), 0);
  Check(size >= 0 || errno == ECONNRESET, "recv");
  input_.append(bytes.data(), std::max<ssize_t>(size, 0));
  return size > 0;
}

std::string Wire::Read(size_t size) {
  while (input_.size() < size) Check(Fill(), "the connection ended");
  std::string bytes = input_.substr(0, size);
  input_.erase(0, size);
  return bytes;
}

std::string Wire::ReadThrough(std::string_view end) {
  while (input_.find(end) == std::string::npos) Check(Fill(), "the connection ended");
  return Read(input_.find(end) + end.size());
}

bool Wire::AtEnd() { return input_.empty() && !Fill(); }

std::string HttpRequest(const std::string& method_and_target, const std::string& body, const std::string& headers) {
  const std::string length = body.empty() ? "" : "Content-Length: " + std::to_string(body.size()) + "\r\n";
  return method_and_target + " HTTP/1.1\r\n" + headers + length + "\r\n" + body;
}

HttpAnswer ReadHttp(Wire& wire, bool has_body) {
  constexpr std::string_view kLength = "Content-Length: ";
  HttpAnswer answer{.head = wire.ReadThrough("\r\n\r\n")};
  EXPECT_THAT(answer.head, testing::StartsWith("HTTP/1.1 "));
  answer.status = std::stoi(answer.head.substr(9));
  if (has_body) answer.body = wire.Read(std::stoul(answer.head.substr(answer.head.find(kLength) + kLength.size())));
  return answer;
}

std::string BigEndian(size_t number) {
  const uint32_t bytes = htonl(number);
  return {reinterpret_cast<const char*>(&bytes), sizeof bytes};
}

std::string ThriftCall(const std::string& method, const std::vector<std::string>& fields, bool strict) {
  const std::string name = BigEndian(method.size()) + method;
  std::string message = (strict ? BigEndian(0x80010001) + name : name + '\1') + BigEndian(7);
  char number = 0;
  for (const std::string& field : fields)
    message += std::string{'\13', '\0', ++number} + BigEndian(field.size()) + field;
  return BigEndian(message.size() + 1) + message + '\0';
}

std::string ReadThrift(Wire& wire) try {
  size_t size = 0;
  for (const unsigned char byte : wire.Read(4)) size = size << 8 | byte;
  std::string frame = wire.Read(size);
  const auto bytes = std::make_shared<transport::TMemoryBuffer>(reinterpret_cast<uint8_t*>(frame.data()), size);
  std::string result;
  storm::DistributedRPCClient(std::make_shared<TBinaryProtocol>(bytes, 0, 0, true, true)).recv_execute(result);
  return result;
} catch (const storm::DRPCExecutionException& error) {
  return storm::to_string(error.type) + ": " + error.msg;
} catch (const storm::AuthorizationException& error) {
  return "AUTHORIZATION: " + error.msg;
} catch (const apache::thrift::TApplicationException& error) {
  return std::string("APPLICATION: ") + error.what();
}

struct Poller::Client : storm::DistributedRPCInvocationsClient {
  using DistributedRPCInvocationsClient::DistributedRPCInvocationsClient;
};

Poller::Poller(const std::string& address) {
  const auto socket = std::make_shared<transport::TSocket>("127.0.0.1", PortOf(address));
  socket->open();
  client_ = std::make_unique<Client>(
      std::make_shared<TBinaryProtocol>(std::make_shared<transport::TFramedTransport>(socket)));
}

Poller::~Poller() = default;

Poller::Request Poller::Fetch(const std::string& function) try {
  storm::DRPCRequest request;
  client_->fetchRequest(request, function);
  return {request.request_id, request.func_args};
} catch (const storm::AuthorizationException& error) {
  throw std::runtime_error(error.msg);
}

Poller::Request Poller::Await(const std::string& function) {
  Request request;
  while (request.id.empty()) request = Fetch(function);
  return request;
}

void Poller::Succeed(const std::string& id, const std::string& result) { client_->result(id, result); }
void Poller::Fail(const std::string& id) { client_->failRequest(id); }

void Poller::Fail(const std::string& id, int type, const std::string& message) {
  storm::DRPCFailure failure;
  failure.__set_msg(message);
  failure.__set_type(static_cast<storm::DRPCExceptionType::type>(type));
  client_->failRequestV2(id, failure);
}

void DoorsTest::Serve(Functions functions) {
  functions.insert({{"echo", Echo()}, {"held", held_}});
  ASSERT_EQ(server().gateway().Install("test", functions), absl::OkStatus());
}

HttpAnswer DoorsTest::Http(const std::string& request) {
  Wire wire(server().address("http"));
  wire.Send(request);
  return ReadHttp(wire);
}

std::string DoorsTest::Thrift(const std::string& function, const std::string& args) {
  Wire wire(server().address("thrift"));
  wire.Send(ThriftCall("execute", {function, args}));
  return ReadThrift(wire);
}

}  // namespace drpc
