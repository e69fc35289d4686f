#include <random>

#include "drpc-server/http/parser.h"
#include "tests/doors/callers.h"

namespace drpc {
namespace {

using testing::HasSubstr;
using testing::Not;
using HttpDoor = DoorsTest;

const std::string kChunked = "POST /drpc/echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";

TEST_F(HttpDoor, ServesStormsThreeRoutesOnOneConnection) {
  Serve({{"a/b c", Says("odd name")}});
  Wire wire(server().address("http"));
  for (const auto& [request, result] : std::vector<std::pair<std::string, std::string>>{
           {HttpRequest("POST /drpc/echo", "a=1&b=%20", "Content-Type: application/x-www-form-urlencoded\r\n"),
            "a=1&b=%20"},
           {HttpRequest("POST /drpc/echo"), ""},
           {HttpRequest("GET /drpc/echo/caf%C3%a9+%2F/x?doAsUser=root"), "café+//x"},
           {HttpRequest("GET /drpc/echo"), ""},
           {HttpRequest("GET /drpc/echo/"), ""},
           {HttpRequest("GET /drpc/a%2Fb%20c"), "odd name"},
           {"\r\n" + HttpRequest("GET http://localhost:1/drpc/echo/absolute"), "absolute"},
           {kChunked + "2\r\nab\r\n1;x=y\r\nc\r\n0\r\nOrigin: http://elsewhere\r\n\r\n", "abc"},
           {HttpRequest("GET /healthz"), "ok\n"}}) {
    wire.Send(request);
    const HttpAnswer answer = ReadHttp(wire);
    EXPECT_EQ(answer.status, 200) << request;
    EXPECT_EQ(answer.body, result);
    EXPECT_THAT(answer.head, HasSubstr("Content-Type: text/plain; charset=utf-8\r\n"));
    EXPECT_THAT(answer.head, HasSubstr("X-Content-Type-Options: nosniff\r\n"));
  }
}

TEST_F(HttpDoor, AnswersPipelinedRequestsInOrder) {
  Serve();
  Wire wire(server().address("http"));
  wire.Send(HttpRequest("GET /drpc/held") + HttpRequest("HEAD /drpc/echo/four") + HttpRequest("GET /drpc/echo/last"));
  held_->Next().Answer("first");
  EXPECT_EQ(ReadHttp(wire).body, "first");
  EXPECT_THAT(ReadHttp(wire, false).head, HasSubstr("Content-Length: 4\r\n"));
  EXPECT_EQ(ReadHttp(wire).body, "last");
}

TEST_F(HttpDoor, KeepsAConnectionOnlyIfAsked) {
  Serve();
  Wire wire(server().address("http"));
  wire.Send("GET /drpc/echo HTTP/1.0\r\nConnection: keep-alive\r\n\r\nGET /drpc/echo HTTP/1.0\r\n\r\n");
  EXPECT_THAT(ReadHttp(wire).head, HasSubstr("Connection: keep-alive"));
  EXPECT_THAT(ReadHttp(wire).head, HasSubstr("Connection: close"));
  EXPECT_TRUE(wire.AtEnd());
}

TEST_F(HttpDoor, InvitesABodyOnlyIfItFits) {
  options().limits.max_args_bytes = 5;
  Serve();
  const std::string head = "POST /drpc/echo HTTP/1.1\r\nExpect: 100-Continue\r\nContent-Length: ";
  Wire wire(server().address("http"));
  wire.Send(head + "5\r\n\r\n");
  EXPECT_EQ(ReadHttp(wire, false).status, 100);
  wire.Send("hello");
  EXPECT_EQ(ReadHttp(wire).body, "hello");
  for (const std::string& request :
       {head + "6\r\n\r\n", kChunked + "3\r\nabc\r\n3\r\n", kChunked + "fffffffffffffff\r\n",
        HttpRequest("POST /drpc/echo", Filler(20'000'000))}) {
    const HttpAnswer answer = Http(request);
    EXPECT_EQ(answer.status, 413);
    EXPECT_THAT(answer.body, HasSubstr("limit of 5 (max-args-bytes)"));
  }
}

TEST_F(HttpDoor, SaysWhatIsWrongWithARequest) {
  Serve({{"writer", Inline([](trident::Call&) { return trident::Reply{"wrote"}; }, true)}});
  for (const auto& [request, status, cause] : std::vector<std::tuple<std::string, int, std::string>>{
           {HttpRequest("GET /drpc/ecko"), 404, R"(did you mean \"echo\"?)"},
           {HttpRequest("GET /elsewhere"), 404, "no page"},
           {HttpRequest("GET /drpc/writer"), 405, "writes state; use POST"},
           {HttpRequest("PUT /drpc/echo"), 405, "use GET, HEAD, POST"},
           {HttpRequest("GET /drpc/echo/100%"), 400, "%25"},
           {HttpRequest("GET /drpc/echo/%-1"), 400, "%25"},
           {HttpRequest("GET /drpc/echo", "lost"), 400, "the body of a POST"},
           {HttpRequest("POST /drpc/echo/lost"), 400, "the body of a POST"},
           {HttpRequest("POST /drpc/echo", "caf\xe9"), 400, "not valid UTF-8"},
           {HttpRequest("GET /drpc/echo", "", "Drpc-Timeout: soon\r\n"), 400, "Drpc-Timeout: "},
           {HttpRequest("POST /drpc/echo", "x", "Content-Encoding: gzip\r\n"), 415, "gzip"},
           {HttpRequest("POST /drpc/echo", "", "Transfer-Encoding: gzip\r\n"), 501, "chunked"},
           {HttpRequest("POST /drpc/echo", "x", "Transfer-Encoding: chunked\r\n"), 400, "not an HTTP"},
           {HttpRequest("POST /drpc/echo", "x", "Content-Length: 2\r\n"), 400, "not an HTTP"},
           {HttpRequest("GET /drpc/echo/" + std::string(70'000, 'x')), 431, "with POST"},
           {ThriftCall("execute", {"echo", "x"}), 400, "not an HTTP"}}) {
    const HttpAnswer answer = Http(request);
    EXPECT_EQ(answer.status, status) << request.substr(0, 100);
    EXPECT_THAT(answer.body, HasSubstr(cause));
  }
  EXPECT_EQ(Http(HttpRequest("POST /drpc/writer")).body, "wrote");
}

TEST_F(HttpDoor, CarriesBytesOnRequest) {
  Serve();
  const HttpAnswer answer = Http(HttpRequest("POST /drpc/echo", "\xff\xfe", "Drpc-Bytes: true\r\n"));
  EXPECT_EQ(answer.body, "\xff\xfe");
  EXPECT_THAT(answer.head, HasSubstr("application/octet-stream"));
}

TEST_F(HttpDoor, TakesADeadlineFromAHeader) {
  Serve();
  Wire wire(server().address("http"));
  const trident::Deadline before = trident::Clock::now();
  wire.Send(HttpRequest("GET /drpc/held", "", "drpc-timeout: 2h\r\n"));
  Held::Call call = held_->Next();
  EXPECT_GE(call.call.deadline, before + std::chrono::hours(2));
  EXPECT_LE(call.call.deadline, trident::Clock::now() + std::chrono::hours(2));
  call.Answer();
}

TEST_F(HttpDoor, NamesCallersByTokenAlone) {
  options().access = {.tokens = {{"web", "web-0123456789abcdef"}, {"ops", "ops-0123456789abcdef"}},
                      .functions = {{"echo", {.call = {{"web"}}}}}};
  Serve();
  const auto as = [&](const std::string& headers) { return Http(HttpRequest("GET /drpc/echo", "", headers)); };
  EXPECT_EQ(as("Authorization: Bearer web-0123456789abcdef\r\n").status, 200);
  EXPECT_EQ(as("Authorization: Bearer ops-0123456789abcdef\r\ndoAsUser: web\r\n").status, 403);
  EXPECT_THAT(as("doAsUser: web\r\n").head, HasSubstr("WWW-Authenticate: Bearer"));
}

TEST_F(HttpDoor, RefusesOtherSitesAndForeignHosts) {
  options().allowed_origins = {"https://app.example"};
  options().allowed_hosts = {"proxy.example"};
  Serve();
  for (const auto& [headers, status] : std::vector<std::pair<std::string, int>>{
           {"Host: localhost:1\r\nOrigin: http://localhost:1\r\n", 200},
           {"Host: [::1]:1\r\nSec-Fetch-Site: none\r\n", 200},
           {"Host: Proxy.example\r\nOrigin: https://proxy.example\r\nSec-Fetch-Site: same-origin\r\n", 200},
           {"Host: localhost:1\r\nOrigin: http://localhost:2\r\n", 403},
           {"Origin: null\r\n", 403},
           {"Host: localhost\r\nOrigin: https://app.example.other.example\r\n", 403},
           {"Host: localhost\r\nSec-Fetch-Site: cross-site\r\n", 403},
           {"Host: localhost\r\nSec-Fetch-Site: same-site\r\n", 403},
           {"Host: localhost\r\nReferer: http://other.example/page\r\n", 403},
           {"Host: other.example\r\n", 403},
           {"Host: 127.0.0.1.other.example\r\nSec-Fetch-Site: same-origin\r\n", 403}}) {
    const HttpAnswer answer = Http(HttpRequest("POST /drpc/echo", "x", headers));
    EXPECT_EQ(answer.status, status) << headers;
    EXPECT_THAT(answer.head, Not(HasSubstr("Access-Control")));
  }
  for (const std::string method : {"OPTIONS", "POST"}) {
    const HttpAnswer answer =
        Http(HttpRequest(method + " /drpc/echo", "", "Origin: https://app.example\r\nSec-Fetch-Site: cross-site\r\n"));
    EXPECT_EQ(answer.status, 200);
    EXPECT_THAT(answer.head, HasSubstr("Access-Control-Allow-Origin: https://app.example\r\n"));
    EXPECT_EQ(answer.head.find("Idempotency-Key") != std::string::npos, method == "OPTIONS");
  }
}

TEST(HttpOptions, RefusesAnEntryThatCouldMatchNothing) {
  for (const std::string origin : {"*", "app.example", "https://app.example/"}) {
    const auto server = Server::Start({.grpc_port = -1, .http_port = 0, .allowed_origins = {origin}});
    EXPECT_THAT(Describe(server.status()), HasSubstr("is not one origin"));
  }
}

TEST_F(HttpDoor, ReadsTheSameHoweverTheBytesAreCut) {
  const std::string stream = HttpRequest("POST /a?q", "one", "A: 1\r\nB: 2\r\n") + kChunked +
                             "2\r\ntw\r\n1;e\r\no\r\n0\r\nB: 3\r\n\r\n" + kChunked + "0\r\n\r\nGET /b HTTP/1.0\r\n\r\n";
  std::mt19937 random(6);
  tcp::Inflow inflow;
  for (int round = 0; round < 2000; ++round) {
    http::Request request;
    http::Parser parser(server().gateway(), inflow, request);
    std::string seen;
    for (size_t begin = 0, end = 0; end < stream.size();) {
      end = std::min(end + 1 + random() % (1 + round % 40), stream.size());
      for (size_t used = 1; used != 0 && begin < end; begin += used) {
        const http::Parser::Progress progress = parser.Read(std::string_view(stream).substr(begin, end - begin));
        ASSERT_FALSE(progress.refusal) << progress.refusal->body;
        used = progress.used;
        if (progress.request_done) seen += request.path + ' ' + std::string(request.headers["b"]) + request.body + ';';
      }
    }
    ASSERT_EQ(seen, "/a 2one;/drpc/echo two;/drpc/echo ;/b ;") << round;
  }
}

}  // namespace
}  // namespace drpc
