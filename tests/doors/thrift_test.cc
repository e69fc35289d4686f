#include <random>

#include "drpc-server/gateway/failure.h"
#include "tests/doors/callers.h"

namespace drpc {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using namespace std::string_literals;
using ThriftDoor = DoorsTest;

std::string SaslPlain(const std::string& user, const std::string& password) {
  const std::string credentials = user + '\0' + user + '\0' + password;
  return "\1" + BigEndian(5) + "PLAIN\5" + BigEndian(credentials.size()) + credentials;
}

TEST_F(ThriftDoor, AnswersStrictAndLaxCallsWithTheirSequenceNumber) {
  Serve();
  Wire wire(server().address("thrift"));
  const std::string answer =
      BigEndian(0x80010002) + BigEndian(7) + "execute" + BigEndian(7) + "\13\0\0"s + BigEndian(2) + "é\0"s;
  for (const bool strict : {true, false}) {
    wire.Send(ThriftCall("execute", {"echo", "é", "a field from a later version"}, strict));
    EXPECT_EQ(wire.Read(4 + answer.size()), BigEndian(answer.size()) + answer);
  }
}

TEST_F(ThriftDoor, TranslatesEveryFailureAsHttpDoes) {
  Serve({{"fail", Inline([](trident::Call& call) {
            return Fail(static_cast<Failure>(call.args[0] - 'a'), "the \"cause\"");
          })}});
  for (const auto& [failure, type, status, error] : std::vector<std::tuple<Failure, std::string, int, std::string>>{
           {Failure::kNoSuchFunction, "FAILED_REQUEST", 404, "FAILED_REQUEST"},
           {Failure::kFunctionFailed, "FAILED_REQUEST", 400, "FAILED_REQUEST"},
           {Failure::kDeadlinePassed, "SERVER_TIMEOUT", 504, "SERVER_TIMEOUT"},
           {Failure::kOverLimit, "FAILED_REQUEST", 413, "FAILED_REQUEST"},
           {Failure::kQueueFull, "FAILED_REQUEST", 429, "FAILED_REQUEST"},
           {Failure::kShuttingDown, "SERVER_SHUTDOWN", 503, "SERVER_SHUTDOWN"},
           {Failure::kUnavailable, "SERVER_SHUTDOWN", 503, "SERVER_SHUTDOWN"},
           {Failure::kUnauthenticated, "AUTHORIZATION", 401, "401 Unauthorized"},
           {Failure::kNotAllowed, "AUTHORIZATION", 403, "403 Forbidden"}}) {
    const std::string args(1, 'a' + static_cast<char>(failure));
    EXPECT_THAT(Thrift("fail", args), StartsWith(type + ": the \"cause\""));
    const HttpAnswer answer = Http(HttpRequest("POST /drpc/fail", args));
    EXPECT_EQ(answer.status, status);
    EXPECT_EQ(answer.body, R"({"error":")" + error + R"(","errorMessage":"the \"cause\""})");
    EXPECT_THAT(answer.head, HasSubstr("Content-Type: application/json\r\n"));
  }
}

TEST_F(ThriftDoor, CarriesOnlyText) {
  Serve({{"binary", Says("\xff")}});
  EXPECT_THAT(Thrift("echo", "\xff"), HasSubstr("not valid UTF-8"));
  EXPECT_THAT(Thrift("binary", ""), StartsWith("FAILED_REQUEST: the reply is binary data"));
}

TEST_F(ThriftDoor, GoesOnAfterAnUnknownMethodOrAnOversizedFrame) {
  options().limits.max_args_bytes = 1000;
  Serve();
  Wire wire(server().address("thrift"));
  wire.Send(ThriftCall("fetchRequest", {"echo"}));
  EXPECT_THAT(ReadThrift(wire), StartsWith("APPLICATION: no method \"fetchRequest\""));
  for (const size_t size : {1001, 10'000'000}) {
    wire.Send(ThriftCall("execute", {"echo", std::string(size, 'x')}));
    EXPECT_THAT(ReadThrift(wire), HasSubstr("limit of 1000 (max-args-bytes)"));
  }
  wire.Send(ThriftCall("execute", {"echo", std::string(1000, 'x')}));
  EXPECT_EQ(ReadThrift(wire).size(), 1000);
}

TEST_F(ThriftDoor, TakesSaslPlainButNotItsName) {
  options().access.functions["held"].call = {"alice"};
  Serve();
  Wire wire(server().address("thrift"));
  wire.Send(SaslPlain("alice", "password"));
  EXPECT_EQ(wire.Read(5), "\5" + BigEndian(0));
  wire.Send(ThriftCall("execute", {"echo", "x"}) + ThriftCall("execute", {"held", "x"}));
  EXPECT_EQ(ReadThrift(wire), "x");
  EXPECT_THAT(ReadThrift(wire), StartsWith("AUTHORIZATION: "));

  Wire other(server().address("thrift"));
  other.Send(SaslPlain("alice", "her own"));
  EXPECT_EQ(other.Read(1), "\3");
}

TEST_F(ThriftDoor, HangsUpOnWhatIsNoMessage) {
  Serve();
  const std::string start = BigEndian(0x80010001) + BigEndian(7) + "execute" + BigEndian(1);
  const auto framed = [](const std::string& message) { return BigEndian(message.size()) + message; };
  std::string nested;
  for (int i = 0; i < 100'000; ++i) nested += "\14\0\11"s;
  for (const std::string& bytes : {"GET / HTTP/1.1\r\n\r\n"s, start, framed(""), framed(start), framed(start + nested),
                                   framed(start + "\13\0\2"s + BigEndian(INT32_MAX)), framed(BigEndian(60'000))}) {
    Wire wire(server().address("thrift"));
    wire.Send(bytes);
    EXPECT_TRUE(wire.AtEnd());
  }
  EXPECT_EQ(Thrift("echo", "still here"), "still here");
}

TEST_F(ThriftDoor, ReadsFramesOfAnySizeHoweverTheyAreCut) {
  Serve();
  std::mt19937 random(6);
  Wire wire(server().address("thrift"));
  for (int round = 0; round < 200; ++round) {
    std::string args(random() % (size_t{1} << round % 21), 'a');
    for (size_t i = 0; i < args.size(); i += 61) args[i] = static_cast<char>('a' + random() % 26);
    const std::string bytes = ThriftCall("execute", {"echo", args}, round % 2 == 0);
    for (size_t at = 0, size = 0; at < bytes.size(); at += size) {
      size = 1 + random() % (at + 8);
      wire.Send(std::string_view(bytes).substr(at, size));
    }
    ASSERT_TRUE(ReadThrift(wire) == args) << round;
  }
}

}  // namespace
}  // namespace drpc
