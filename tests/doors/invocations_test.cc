#include <thread>

#include "tests/doors/callers.h"

namespace drpc {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

class Invocations : public DoorsTest {
 protected:
  // It has polled once.
  std::unique_ptr<Poller> NewPoller(const std::string& function = "f") {
    auto poller = std::make_unique<Poller>(server().address("invocations"));
    EXPECT_EQ(poller->Fetch(function).id, "");
    return poller;
  }
  Started Begin(const std::string& args, const std::string& function = "f") {
    return Start(server().dispatcher(), function, {.args = args});
  }
};

TEST_F(Invocations, APolledFunctionServesEveryDoor) {
  EXPECT_THAT(Thrift("f", ""), HasSubstr("no function"));
  const auto poller = NewPoller();
  const std::jthread topology([&] {
    for (int i = 0; i < 3; ++i) {
      const Poller::Request request = poller->Await("f");
      poller->Succeed(request.id, request.args + "!");
    }
  });
  EXPECT_EQ(Thrift("f", "a"), "a!");
  EXPECT_EQ(Http(HttpRequest("GET /drpc/f/b")).body, "b!");
  EXPECT_EQ(Execute("f", "c"), "c!");
}

TEST_F(Invocations, HandsOutEachCallOnceInOrderAndTakesOneAnswer) {
  const auto poller = NewPoller();
  Started first = Begin("1");
  Started cancelled = Begin("2");
  Started last = Begin("3");
  cancelled.cancel(absl::CancelledError("gone"));
  const Poller::Request one = poller->Fetch("f");
  const Poller::Request three = poller->Fetch("f");
  EXPECT_EQ(one.args + three.args + poller->Fetch("f").id, "13");
  EXPECT_THAT(one.id, testing::MatchesRegex("[0-9a-f]{32}"));

  poller->Succeed("1", "a guess");
  NewPoller()->Succeed(three.id, "three");
  poller->Succeed(one.id, "one");
  poller->Succeed(one.id, "again");
  EXPECT_EQ(Describe(first.result.get()) + Describe(last.result.get()), "onethree");
  EXPECT_EQ(server().gateway().calls_under_way(), 0);
}

TEST_F(Invocations, RelaysFailures) {
  options().engine.max_reply_bytes = 100;
  const auto poller = NewPoller();
  const auto outcome = [&](auto end) {
    Wire wire(server().address("thrift"));
    wire.Send(ThriftCall("execute", {"f", ""}));
    end(poller->Await("f").id);
    return ReadThrift(wire);
  };
  EXPECT_THAT(outcome([&](auto id) { poller->Fail(id); }), StartsWith("FAILED_REQUEST: Request failed"));
  EXPECT_EQ(outcome([&](auto id) { poller->Fail(id, 3, "no"); }), "FAILED_REQUEST: no");
  EXPECT_EQ(outcome([&](auto id) { poller->Fail(id, 2, "late"); }), "SERVER_TIMEOUT: late");
  EXPECT_THAT(outcome([&](auto id) { poller->Succeed(id, std::string(1'000'000, 'x')); }),
              HasSubstr("max-reply-bytes"));
  EXPECT_THAT(Describe(CallOn(server().dispatcher(), "f", {.args = "\xff", .bytes = true})), HasSubstr("only text"));
}

TEST_F(Invocations, ADeployedFunctionTakesOverWithoutDroppingACall) {
  const auto poller = NewPoller();
  Started early = Begin("early");
  Serve({{"f", Says("ours")}});
  EXPECT_EQ(Thrift("f", ""), "ours");
  poller->Succeed(poller->Fetch("f").id, "Storm's");
  EXPECT_EQ(Describe(early.result.get()), "Storm's");

  NewPoller("echo");
  EXPECT_EQ(Thrift("echo", "ours"), "ours");
  server().gateway().Remove("test");
  Started late = Begin("late");
  poller->Succeed(poller->Fetch("f").id, "Storm's again");
  EXPECT_EQ(Describe(late.result.get()), "Storm's again");
}

TEST_F(Invocations, ACallThatATopologyLeavesUnreadFailsAtOnce) {
  NewPoller();
  Started call = Begin(std::string(2'000'000, 'x'));
  {
    Wire spout(server().address("invocations"));
    spout.Send(ThriftCall("fetchRequest", {"f"}));
    spout.Read(4);
  }
  EXPECT_THAT(Describe(call.result.get()), HasSubstr("over its drpc.max_buffer_size"));
}

TEST_F(Invocations, CallsWaitForATopologyThatRestarts) {
  NewPoller();
  Started call = Begin("x");
  const std::string id = Poller(server().address("invocations")).Fetch("f").id;
  NewPoller()->Succeed(id, "back");
  EXPECT_EQ(Describe(call.result.get()), "back");
}

TEST_F(Invocations, AFunctionEndsAfterItsGraceUnlessItsTopologyHoldsACall) {
  options().invocations_grace = std::chrono::milliseconds(20);
  auto poller = NewPoller();
  Started held;
  // On a busy machine the grace may pass between two of these steps.
  do {
    held = Begin("x");
  } while (poller->Fetch("f").id.empty());

  for (int grace = 0; grace < 2; ++grace) {
    NewPoller("idle");
    while (server().gateway().Find("idle") != nullptr) std::this_thread::yield();
  }
  Started waiting = Begin("y");
  EXPECT_EQ(server().gateway().calls_under_way(), 2);

  poller.reset();
  for (Started* call : {&held, &waiting}) {
    EXPECT_EQ(Describe(call->result.get()), "UNAVAILABLE: the Storm topology that served \"f\" has stopped polling");
  }
  EXPECT_THAT(Thrift("f", ""), HasSubstr("no function"));
}

TEST_F(Invocations, RefusesAFunctionThatHasAListOfServers) {
  options().access.functions["guarded"].serve = {"worker"};
  const auto poller = NewPoller();
  EXPECT_THAT([&] { poller->Fetch("guarded"); }, ThrowsMessage<std::runtime_error>(HasSubstr("is anonymous")));
  EXPECT_THAT([&] { poller->Fetch("\xff"); }, ThrowsMessage<std::runtime_error>(HasSubstr("UTF-8")));
  EXPECT_EQ(server().gateway().Find("guarded"), nullptr);
}

TEST_F(Invocations, ATopologyFinishesItsCallsDuringAShutdown) {
  const auto poller = NewPoller();
  Started call = Begin("x");
  const std::jthread stopping([this] { server().Shutdown(); });
  while (!server().gateway().draining()) std::this_thread::yield();
  poller->Succeed(poller->Fetch("f").id, "done");
  EXPECT_EQ(Describe(call.result.get()), "done");
}

}  // namespace
}  // namespace drpc
