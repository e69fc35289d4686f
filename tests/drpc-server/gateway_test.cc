#include "drpc-server/gateway/gateway.h"

#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "drpc-server/gateway/failure.h"
#include "tests/drpc-server/functions.h"
#include "trident/text.h"

namespace drpc {
namespace {

using namespace std::chrono_literals;
using testing::EndsWith;
using testing::HasSubstr;

class GatewayTest : public testing::Test {
 protected:
  GatewayTest() { Install("base", {{"echo", Echo()}, {"held", held}}); }

  void Install(const std::string& deployment, const Functions& functions) {
    ASSERT_EQ(gateway.Install(deployment, functions), absl::OkStatus());
  }

  trident::Engine engine{{.max_reply_bytes = 100}};
  Gateway gateway{engine, {.max_args_bytes = 200, .max_queued_calls = 2, .max_queued_bytes = 150}};
  std::shared_ptr<Held> held = std::make_shared<Held>();
};

TEST_F(GatewayTest, AnInlineCallIsAnsweredBeforeDispatchReturns) {
  Started started = Start(gateway, "echo", {"hi"});
  ASSERT_EQ(started.result.wait_for(0s), std::future_status::ready);
  EXPECT_EQ(Describe(started.result.get()), "hi");
  EXPECT_FALSE(started.cancel);
  EXPECT_EQ(gateway.calls_under_way(), 0);
}

TEST_F(GatewayTest, SuggestsTheNearestName) {
  const Result result = CallOn(gateway, "ehco");
  EXPECT_EQ(Describe(result), R"(NOT_FOUND: no function "ehco"; did you mean "echo"?)");
  EXPECT_EQ(Classify(result.status()), Failure::kNoSuchFunction);
  EXPECT_EQ(Classify(absl::NotFoundError("no such user")), Failure::kFunctionFailed);
}

TEST_F(GatewayTest, NamesTheLimitThatIsPassed) {
  EXPECT_TRUE(CallOn(gateway, "echo", {std::string(100, 'x')}).ok());
  const Result reply = CallOn(gateway, "echo", {std::string(200, 'x')});
  EXPECT_EQ(Describe(reply), "RESOURCE_EXHAUSTED: the reply is 200 bytes, over the limit of 100 (max-reply-bytes)");
  const Result args = CallOn(gateway, "echo", {std::string(201, 'x')});
  EXPECT_THAT(Describe(args), EndsWith("the argument is 201 bytes, over the limit of 200 (max-args-bytes)"));
  EXPECT_EQ(Classify(args.status()), Failure::kOverLimit);
}

TEST_F(GatewayTest, TheQueueIsBoundedByCountAndByBytes) {
  Start(gateway, "held", {std::string(100, 'x')});
  const Result by_bytes = CallOn(gateway, "echo", {std::string(51, 'x')});
  EXPECT_THAT(Describe(by_bytes), HasSubstr("max-queued-bytes"));
  EXPECT_EQ(Classify(by_bytes.status()), Failure::kQueueFull);

  Install("other", {{"held-too", held}});
  Start(gateway, "held-too", {std::string(50, 'x')});
  const Result by_count = CallOn(gateway, "echo");
  EXPECT_THAT(Describe(by_count), HasSubstr("max-queued-calls"));
  EXPECT_EQ(Classify(by_count.status()), Failure::kQueueFull);

  held->Next().Answer();
  EXPECT_TRUE(CallOn(gateway, "echo", {std::string(100, 'x')}).ok());
  held->Next().Answer();
}

TEST_F(GatewayTest, ALateCallIsAnsweredOnTimeButKeepsItsPlace) {
  // On a busy machine a call may expire before it starts.
  const auto late = [&] { return CallOn(gateway, "held", {.deadline = trident::Clock::now() + 100ms}).status(); };
  for (int tries = 0; tries < 50 && gateway.calls_under_way() == 0; ++tries) {
    EXPECT_EQ(Classify(late()), Failure::kDeadlinePassed);
  }
  Held::Call call = held->Next();
  EXPECT_TRUE(absl::IsDeadlineExceeded(call.stopped.get()));
  EXPECT_EQ(gateway.calls_under_way(), 1);
  call.Answer();
  EXPECT_EQ(gateway.calls_under_way(), 0);
}

TEST_F(GatewayTest, AnExpiredCallNeverStarts) {
  EXPECT_TRUE(absl::IsDeadlineExceeded(CallOn(gateway, "echo", {.deadline = trident::Clock::now()}).status()));
}

TEST_F(GatewayTest, CancellingAnswersOnceAndStopsTheWork) {
  Started started = Start(gateway, "held");
  Held::Call call = held->Next();
  EXPECT_LE(call.call.deadline, trident::Clock::now() + 600s);
  started.cancel(absl::CancelledError("enough"));
  started.cancel(absl::CancelledError("again"));
  EXPECT_EQ(Describe(started.result.get()), "CANCELLED: enough");
  EXPECT_EQ(Describe(call.stopped.get()), "CANCELLED: enough");
  call.Answer();
}

TEST_F(GatewayTest, TextIsAlwaysUtf8) {
  EXPECT_THAT(Describe(CallOn(gateway, "echo", {"\xff"})), HasSubstr("the argument is not valid UTF-8"));
  EXPECT_THAT(Describe(CallOn(gateway, "\xff")), HasSubstr(R"(name "\xff" is not valid UTF-8)"));
  EXPECT_EQ(Describe(CallOn(gateway, "echo", {.args = "\xff", .bytes = true})), "\xff");
  Install("other", {{"binary", Says("\xff")}});
  EXPECT_TRUE(CallOn(gateway, "binary")->bytes);
}

TEST(PresentableTest, CutsAndEscapesButKeepsTheFailure) {
  for (const std::string unit : {"x", "é", "€", "😀", "\xff", "\x80"}) {
    std::string message = "a";
    while (message.size() < 40'000) message += unit;
    const absl::Status shown = Presentable(Fail(Failure::kQueueFull, message));
    EXPECT_TRUE(trident::IsUtf8(std::string(shown.message())));
    EXPECT_THAT(shown.message().size(), testing::AllOf(testing::Gt(1990), testing::Lt(2010)));
    EXPECT_EQ(Classify(shown), Failure::kQueueFull);
  }
}

TEST_F(GatewayTest, ACallStaysInTheVersionThatItBeganOn) {
  Install("app", {{"outer", held}, {"inner", Says("old")}});
  const std::weak_ptr<Function> old = gateway.Find("inner");
  Start(gateway, "outer");
  Start(gateway, "outer");
  Install("app", {{"inner", Says("new")}});

  Held::Call call = held->Next();
  EXPECT_EQ(Describe(CallOn(*call.call.dispatcher, "inner")), "old");
  EXPECT_EQ(Describe(CallOn(*call.call.dispatcher, "echo", {"elsewhere"})), "elsewhere");
  call.Answer();
  held->Next().Answer();
  EXPECT_EQ(Describe(CallOn(gateway, "inner")), "new");
  EXPECT_EQ(gateway.Find("outer"), nullptr);
  EXPECT_TRUE(old.expired());
}

TEST_F(GatewayTest, AFailedInstallChangesNothing) {
  EXPECT_EQ(Describe(gateway.Install("app", {{"a", Says("a")}, {"echo", Says("mine")}})),
            R"(ALREADY_EXISTS: function "echo" belongs to deployment "base")");
  const auto fail = [](trident::Dispatcher& staged) { return absl::InternalError(Describe(CallOn(staged, "echo"))); };
  EXPECT_EQ(Describe(gateway.Install("base", {{"echo", Says("staged")}}, fail)), "INTERNAL: staged");
  EXPECT_EQ(gateway.Find("a"), nullptr);
  EXPECT_EQ(Describe(CallOn(gateway, "echo", {"same"})), "same");
}

TEST_F(GatewayTest, AReadOnlyCallCannotReachAWriter) {
  Install("app", {{"write", Inline([](trident::Call&) { return trident::Reply{"written"}; }, true)},
                  {"relay", Inline([](trident::Call& call) { return CallOn(*call.dispatcher, "write"); })}});
  for (const char* function : {"write", "relay"}) {
    absl::Status status;
    gateway.DispatchReadOnly(function, {}, [&](const Result& result) { status = result.status(); });
    EXPECT_EQ(Classify(status), Failure::kWritesState);
    EXPECT_EQ(Describe(CallOn(gateway, function)), "written");
  }
}

TEST_F(GatewayTest, DrainingLetsRunningCallsAndTheirStepsFinish) {
  Started started = Start(gateway, "held");
  Held::Call call = held->Next();
  std::future<void> drained = std::async(std::launch::async, [&] { gateway.Drain(); });
  while (!gateway.draining()) std::this_thread::yield();

  EXPECT_EQ(Classify(CallOn(gateway, "echo").status()), Failure::kShuttingDown);
  EXPECT_EQ(Describe(CallOn(*call.call.dispatcher, "echo", {"step"})), "step");
  EXPECT_EQ(drained.wait_for(0s), std::future_status::timeout);
  call.Answer("done");
  drained.get();
  EXPECT_EQ(Describe(started.result.get()), "done");
}

TEST_F(GatewayTest, RedeploysLoseNoCall) {
  const auto version = [](int number) -> Functions {
    const std::string text = std::to_string(number);
    return {{"inner", Says(text)},
            {"outer", Inline([text](trident::Call& call) {
               return trident::Reply{Describe(CallOn(*call.dispatcher, "inner")) == text ? "whole" : "mixed"};
             })}};
  };
  Install("app", version(0));
  std::atomic<bool> finished = false;
  std::jthread deployer([&] {
    for (int number = 1; number <= 2000; ++number) Install("app", version(number));
    finished = true;
  });
  while (!finished) ASSERT_EQ(Describe(CallOn(gateway, "outer")), "whole");
}

}  // namespace
}  // namespace drpc
