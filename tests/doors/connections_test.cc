// What the Thrift and HTTP doors have in common.
#include <malloc.h>
#include <sys/resource.h>

#include <deque>
#include <thread>

#include "drpc-server/gateway/failure.h"
#include "drpc-server/tcp/payload.h"
#include "tests/doors/callers.h"

namespace drpc {
namespace {

using testing::HasSubstr;

class Connections : public DoorsTest, public testing::WithParamInterface<std::string> {
 protected:
  std::string address() { return server().address(GetParam()); }
  static bool is_http() { return GetParam() == "http"; }

  static std::string Request(const std::string& function, const std::string& args) {
    return is_http() ? HttpRequest("POST /drpc/" + function, args) : ThriftCall("execute", {function, args});
  }
  static std::string Answer(Wire& wire) { return is_http() ? ReadHttp(wire).body : ReadThrift(wire); }
  std::string Call(const std::string& function, const std::string& args) {
    Wire wire(address());
    wire.Send(Request(function, args));
    return Answer(wire);
  }

  // The server reads the limit when it starts.
  static void LimitOpenFiles(rlim_t most) {
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = std::min(most, files.rlim_max);
    setrlimit(RLIMIT_NOFILE, &files);
  }
};

INSTANTIATE_TEST_SUITE_P(Door, Connections, testing::Values("http", "thrift"), [](auto info) { return info.param; });

TEST_P(Connections, AQuickCallPassesFiveThousandSlowOnes) {
  LimitOpenFiles(RLIM_INFINITY);
  options().io_threads = 2;
  Serve();
  std::deque<Wire> wires;
  std::vector<Held::Call> calls;
  for (int i = 0; i < 5000; ++i) {
    wires.emplace_back(address()).Send(Request("held", std::to_string(i)));
    calls.push_back(held_->Next());
  }
  EXPECT_EQ(Call("echo", "quick"), "quick");
  for (Held::Call& call : calls) call.Answer(call.call.args);
  for (int i = 0; i < 5000; ++i) ASSERT_EQ(Answer(wires[i]), std::to_string(i));
}

TEST_P(Connections, ACallerThatLeavesStopsItsCall) {
  Serve();
  auto wire = std::make_unique<Wire>(address());
  wire->Send(Request("held", ""));
  Held::Call call = held_->Next();
  wire.reset();
  EXPECT_EQ(Describe(call.stopped.get()), "CANCELLED: the caller closed the connection");
  call.Answer();
}

TEST_F(DoorsTest, AnHttpCallerThatHasOnlyFinishedWritingIsAnswered) {
  Serve();
  Wire wire(server().address("http"));
  wire.Send(HttpRequest("GET /drpc/held"));
  wire.EndOutput();
  Held::Call call = held_->Next();
  EXPECT_FALSE(wire.AtEnd());
  call.Answer("late");
  const HttpAnswer answer = ReadHttp(wire);
  EXPECT_EQ(answer.status, 200);
  EXPECT_EQ(answer.body, "late");
  EXPECT_TRUE(wire.AtEnd());
}

TEST_P(Connections, OnlyAHalfSentRequestTimesOut) {
  options().stall_timeout = std::chrono::milliseconds(300);
  Serve();
  Wire idle(address());
  Wire waiting(address());
  waiting.Send(Request("held", ""));
  Held::Call call = held_->Next();
  std::deque<Wire> stalled;
  for (const size_t size : {3, 30, 300}) {
    stalled.emplace_back(address()).Send(Request("echo", std::string(1000, 'x')).substr(0, size));
  }
  EXPECT_EQ(Call("echo", "meanwhile"), "meanwhile");
  for (Wire& wire : stalled) EXPECT_TRUE(wire.AtEnd());
  call.Answer("slow");
  EXPECT_EQ(Answer(waiting), "slow");
  idle.Send(Request("echo", "kept"));
  EXPECT_EQ(Answer(idle), "kept");
}

TEST_P(Connections, AClaimedLengthAllocatesNothing) {
  options().io_threads = 1;
  Serve();
  const std::string start = Request("echo", Filler(60'000'000)).substr(0, 200);
  const auto allocated = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const size_t before = allocated();
  std::deque<Wire> wires;
  for (int i = 0; i < 50; ++i) wires.emplace_back(address()).Send(start);
  EXPECT_EQ(Call("echo", "after them"), "after them");
  EXPECT_LT(allocated(), before + 10'000'000);
}

TEST_P(Connections, ACallerThatDoesNotReadHoldsUpNobody) {
  const std::string large = Filler(20'000'000);
  Serve({{"large", Says(large)}});
  Wire slow(address());
  slow.Send(Request("large", "") + Request("echo", "next"));
  EXPECT_FALSE(slow.AtEnd());
  EXPECT_TRUE(Call("echo", large) == large);
  EXPECT_TRUE(Answer(slow) == large);
  EXPECT_EQ(Answer(slow), "next");
}

TEST_P(Connections, TheQuietestMakesRoomForANewOne) {
  options().io_threads = 1;
  LimitOpenFiles(100);
  Serve();
  LimitOpenFiles(RLIM_INFINITY);
  Wire waiting(address());
  waiting.Send(Request("held", ""));
  Held::Call call = held_->Next();
  std::deque<Wire> idle;
  for (int i = 0; i < 100; ++i) idle.emplace_back(address());
  EXPECT_EQ(Call("echo", "room"), "room");
  EXPECT_TRUE(idle.front().AtEnd());
  call.Answer("kept");
  EXPECT_EQ(Answer(waiting), "kept");
}

TEST_P(Connections, AShutdownDeliversTheLastAnswers) {
  Serve();
  Wire idle(address());
  Wire wire(address());
  wire.Send(Request("held", ""));
  Held::Call call = held_->Next();
  const std::jthread stopping([this] { server().Shutdown(); });
  while (!server().gateway().draining()) std::this_thread::yield();
  EXPECT_THAT(Call("echo", ""), HasSubstr("SERVER_SHUTDOWN"));
  EXPECT_EQ(Http(HttpRequest("GET /healthz")).status, 503);
  call.Answer(Filler(10'000'000));
  EXPECT_EQ(Answer(wire).size(), 10'000'000);
  EXPECT_TRUE(wire.AtEnd());
  EXPECT_TRUE(idle.AtEnd());
}

TEST(Payload, LargeOnesShareALimitThatSmallOnesPass) {
  tcp::Inflow inflow{.limit = 1'000'000};
  const std::string large(600'000, 'x');
  tcp::Payload first(inflow);
  tcp::Payload second(inflow);
  EXPECT_EQ(first.Append(large, large.size()), absl::OkStatus());
  EXPECT_EQ(Classify(second.Append(large, large.size())), Failure::kQueueFull);
  EXPECT_EQ(tcp::Payload(inflow).Append("small", 5), absl::OkStatus());
  EXPECT_EQ(first.Take().size() + second.Take().size(), large.size());
  EXPECT_EQ(inflow.bytes, 0);
}

}  // namespace
}  // namespace drpc
