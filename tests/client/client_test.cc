#include <gmock/gmock.h>

#include <set>
#include <thread>

#include "drpc-server/gateway/gateway.h"
#include "drpc/server_test.h"
#include "tests/drpc-server/functions.h"

namespace drpc {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::StartsWith;

const std::string kLarge(size_t{1} << 20, 'x');

class ClientTest : public ServerTest {
 protected:
  void SetUp() override { Fill(server(), "first"); }

  void Fill(Server& target, const std::string& name) {
    ASSERT_TRUE(target.gateway().Install("test", {{"echo", Echo()}, {"held", held}, {"who", Says(name)}}).ok());
  }

  std::unique_ptr<Server> Second() {
    std::unique_ptr<Server> second = Server::Start({.grpc_port = 0}).value();
    Fill(*second, "second");
    return second;
  }

  static void AwaitBoth(Client& both) {
    for (std::set<std::string> seen; seen.size() < 2;) seen.insert(both.Execute("who", "").value());
  }

  std::shared_ptr<Held> held = std::make_shared<Held>();
};

TEST_F(ClientTest, CallsBlockingOrWithAFutureOrACallback) {
  for (const std::string& args : {std::string(), std::string("small"), kLarge}) {
    EXPECT_EQ(Execute("echo", args), args);
    EXPECT_EQ(Describe(client().ExecuteAsync("echo", args).get()), args);
    const Result bytes = CallOn(client(), "echo", {.args = args + '\xff', .bytes = true});
    EXPECT_EQ(Describe(bytes), args + '\xff');
    EXPECT_TRUE(bytes->bytes);
    EXPECT_THAT(Describe(client().Execute("ehco", args)), StartsWith("NOT_FOUND: "));
  }
}

TEST_F(ClientTest, AnArgumentOverTheLimitIsRefusedAsTheServerWould) {
  options().limits.max_args_bytes = kLarge.size();
  Restart();
  Fill(server(), "first");
  EXPECT_EQ(Execute("echo", kLarge), kLarge);
  EXPECT_EQ(client().Execute("echo", kLarge + "x").status(), server().gateway().CheckArgsSize(kLarge.size() + 1));
}

TEST_F(ClientTest, ThreadsShareIt) {
  Client& shared = client();
  std::vector<std::jthread> threads;
  threads.reserve(8);
  for (int thread = 0; thread < 8; ++thread) {
    threads.emplace_back([&shared, thread] {
      for (int i = 0; i < 500; ++i) {
        const std::string args = std::to_string(thread * 1000 + i) + std::string(i % 100 == 0 ? 100'000 : 0, '.');
        ASSERT_EQ(Describe(i % 3 == 0 ? shared.ExecuteAsync("echo", args).get() : shared.Execute("echo", args)), args);
      }
    });
  }
}

TEST_F(ClientTest, ACallbackNeverRunsOnABlockedCallersThread) {
  Client& shared = client();
  std::jthread blocked([&] { EXPECT_EQ(Describe(shared.Execute("held", "")), "late"); });
  Held::Call call = held->Next();
  std::promise<std::thread::id> ran_on;
  shared.ExecuteAsync("echo", "", [&](const auto&) {
    EXPECT_TRUE(absl::IsFailedPrecondition(shared.Execute("echo", "").status()));
    shared.ExecuteAsync("echo", "", [&](const auto&) { ran_on.set_value(std::this_thread::get_id()); });
  });
  EXPECT_NE(ran_on.get_future().get(), blocked.get_id());
  call.Answer("late");
}

TEST_F(ClientTest, CancellingReachesTheFunction) {
  for (const std::string& args : {std::string(), kLarge}) {
    Started started = Start(client(), "held", {args});
    Held::Call call = held->Next();
    started.cancel(absl::CancelledError("enough"));
    EXPECT_EQ(Describe(started.result.get()), "CANCELLED: enough");
    EXPECT_TRUE(absl::IsCancelled(call.stopped.get()));
    call.Answer();
  }
}

TEST_F(ClientTest, TheServerLearnsTheDeadline) {
  for (const std::string& args : {std::string(), kLarge}) {
    Started started = Start(client(), "held", {.args = args, .deadline = trident::Clock::now() + 2h});
    Held::Call call = held->Next();
    EXPECT_LT(std::chrono::abs(call.call.deadline - trident::Clock::now() - 2h), 10min);
    call.Answer();
    EXPECT_TRUE(started.result.get().ok());
  }
  EXPECT_EQ(Describe(client().Execute("echo", "x", std::chrono::nanoseconds::max())), "x");
}

TEST_F(ClientTest, DestroyingItEndsItsCalls) {
  auto doomed = std::make_unique<Client>(server().grpc_address());
  Started started = Start(*doomed, "held");
  Held::Call call = held->Next();
  doomed.reset();
  EXPECT_EQ(Describe(started.result.get()), "CANCELLED: the client was destroyed");
  started.cancel(absl::CancelledError("harmless"));
  EXPECT_TRUE(absl::IsCancelled(call.stopped.get()));
  call.Answer();
}

TEST_F(ClientTest, ReconnectsWithoutAFailedCall) {
  for (const std::string& args : {std::string("small"), kLarge, std::string("small")}) {
    EXPECT_EQ(Execute("echo", args), args);
    Restart();
    Fill(server(), "first");
  }
}

TEST_F(ClientTest, SaysWhyNoServerCanBeReached) {
  const std::string address = server().grpc_address();
  server().Shutdown();
  EXPECT_EQ(Describe(client().Execute("echo", "")), "UNAVAILABLE: cannot reach " + address + ": Connection refused");
  EXPECT_THAT(Describe(Client("nowhere").Execute("echo", "")), HasSubstr(R"("nowhere" is not HOST:PORT)"));
  Restart();
  Fill(server(), "first");
  EXPECT_EQ(Execute("echo", "back"), "back");
}

TEST_F(ClientTest, AnAttemptThatNoCallWaitedForFailsNoLaterCall) {
  for (const auto timeout : {20us, 50us, 100us, 200us, 400us}) {
    Client hasty(server().grpc_address());
    server().Shutdown();
    EXPECT_FALSE(hasty.Execute("echo", "", timeout).ok());
    Restart();
    Fill(server(), "first");
    EXPECT_EQ(Describe(hasty.Execute("echo", "up")), "up");
  }
}

TEST_F(ClientTest, CanWaitForAServer) {
  Client patient(server().grpc_address(), {.wait_for_server = true});
  server().Shutdown();
  auto waiting = patient.ExecuteAsync("exclamation", "china");
  EXPECT_THAT(Describe(patient.Execute("echo", "", 20ms)), HasSubstr("before a server was reached"));
  options().deploy = {WordCountFile()};
  Restart();
  EXPECT_EQ(Describe(waiting.get()), "china!");
}

TEST_F(ClientTest, PicksTheServerWithTheFewestOutstanding) {
  const std::unique_ptr<Server> second = Second();
  Client both(server().grpc_address() + "," + second->grpc_address());
  AwaitBoth(both);
  auto slow = both.ExecuteAsync("held", "");
  Held::Call call = held->Next();
  const std::string idle = second->gateway().calls_under_way() == 0 ? "second" : "first";
  for (int i = 0; i < 10; ++i) EXPECT_EQ(Describe(both.Execute("who", "")), idle);
  call.Answer("slow");
  EXPECT_EQ(Describe(slow.get()), "slow");
}

TEST_F(ClientTest, CallsGoElsewhereWhileAServerStopsAndReturnOnceItIsBack) {
  const std::unique_ptr<Server> second = Second();
  Client both(server().grpc_address() + "," + second->grpc_address());
  AwaitBoth(both);
  Started running = Start(server().dispatcher(), "held");
  Held::Call call = held->Next();
  std::jthread stopper([&] { server().Shutdown(); });
  while (!server().gateway().draining()) std::this_thread::yield();
  for (int i = 0; i < 10; ++i) EXPECT_EQ(Describe(both.Execute("who", "")), "second");
  call.Answer();
  stopper.join();

  options().deploy = {WordCountFile()};
  Restart();
  // Only the server that came back has this function.
  absl::StatusOr<std::string> reply = absl::NotFoundError("");
  while (absl::IsNotFound(reply.status())) reply = both.Execute("exclamation", "back");
  EXPECT_EQ(Describe(reply), "back!");
}

}  // namespace
}  // namespace drpc
