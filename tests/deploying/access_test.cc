#include <gmock/gmock.h>

#include <deque>

#include "drpc-server/gateway/failure.h"
#include "drpc-server/gateway/gateway.h"
#include "drpc/server_test.h"
#include "tests/drpc-server/functions.h"
#include "trident/topology.h"

namespace drpc {
namespace {

using testing::HasSubstr;

constexpr const char* kWebToken = "the-token-of-the-web-tier";
constexpr const char* kBatchToken = "the-token-of-the-batch-tier";

class AccessTest : public ServerTest {
 protected:
  AccessTest() {
    options().access = {.tokens = {{"web", kWebToken}, {"batch", kBatchToken}},
                        .functions = {{"salary", {.call = {{"web"}}}}, {"capped", {.max_concurrent_calls = 2}}}};
    options().limits.max_queued_calls = 8;
    trident::Topology topology;
    topology.NewDrpcStream("salary").ReplyText("args");
    topology.NewDrpcStream("relay").Call("salary", {"args"}, {"reply"}).ReplyText("reply");
    Deploy(topology);
  }

  absl::Status CallAs(const std::string& token, const std::string& function, size_t bytes = 1) {
    return Client(server().grpc_address(), {.credentials = {.token = token}})
        .Execute(function, std::string(bytes, 'x'))
        .status();
  }
};

TEST_F(AccessTest, OnlyListedCallersAndTheAdminMayCallEvenThroughACallStep) {
  // A large call travels in an RPC of its own.
  for (const size_t bytes : {1, 100'000}) {
    for (const char* function : {"salary", "relay"}) {
      EXPECT_EQ(CallAs(kWebToken, function, bytes), absl::OkStatus());
      EXPECT_EQ(CallAs(server().admin_token(), function, bytes), absl::OkStatus());
      EXPECT_TRUE(absl::IsPermissionDenied(CallAs(kBatchToken, function, bytes)));
      EXPECT_TRUE(absl::IsUnauthenticated(CallAs("", function, bytes)));
      EXPECT_TRUE(absl::IsUnauthenticated(CallAs(std::string(kWebToken) + "x", function, bytes)));
    }
  }
}

TEST_F(AccessTest, OnlyNamesThatOneMayCallAreSuggested) {
  EXPECT_THAT(CallAs(kWebToken, "salry").ToString(), HasSubstr("salary"));
  EXPECT_THAT(CallAs("", "salry").ToString(), testing::Not(HasSubstr("salary")));
}

TEST_F(AccessTest, ATokenCrossesANetworkOnlyUnderTls) {
  const std::string header = std::string("bearer ") + kWebToken;
  const Access& access = server().gateway().access();
  EXPECT_EQ(*access.Identify({.authorization = header, .confidential = true}), "web");
  EXPECT_THAT(access.Identify({.authorization = header}).status().ToString(), HasSubstr("needs TLS"));
  options().access.plaintext_tokens = true;
  EXPECT_EQ(*Access(options().access).Identify({.authorization = header}), "web");

  for (const char* remote : {"drpc.invalid:3770", "127.0.0.1.invalid:3770", "localhost:1,drpc.invalid:3770"}) {
    EXPECT_THAT(CheckServers(remote, {.token = kWebToken}).ToString(), HasSubstr("in the clear"));
    EXPECT_TRUE(CheckServers(remote, {.token = kWebToken, .plaintext_token = true}).ok());
    EXPECT_TRUE(CheckServers(remote, {.token = kWebToken, .tls = true}).ok());
  }
  EXPECT_TRUE(CheckServers("localhost:1,127.0.0.2:1,[::1]:1", {.token = kWebToken}).ok());
}

TEST_F(AccessTest, NoCertificateOrEmptyTokenIsTheAdmin) {
  EXPECT_EQ(*server().gateway().access().Identify({.certificate_name = kAdmin}), "");
  EXPECT_EQ(*Access().Identify({.authorization = "Bearer ", .confidential = true}), "");
}

TEST_F(AccessTest, CallsOverACapWaitTheirTurnAcrossVersions) {
  Gateway& gateway = server().gateway();
  const auto held = std::make_shared<Held>();
  std::deque<Started> calls;
  for (const char* args : {"a", "b", "gives up", "c"}) {
    ASSERT_TRUE(gateway.Install("app", {{"capped", held}}).ok());
    calls.push_back(Start(gateway, "capped", {args}));
  }
  Held::Call first = held->Next();
  Held::Call second = held->Next();
  calls[2].cancel(absl::CancelledError("enough"));
  EXPECT_EQ(gateway.calls_under_way(), 3);
  first.Answer();
  Held::Call third = held->Next();
  EXPECT_EQ(third.call.args, "c");
  second.Answer();
  third.Answer();
}

TEST_F(AccessTest, OneFunctionCannotFillTheQueue) {
  Gateway& gateway = server().gateway();
  const auto held = std::make_shared<Held>();
  ASSERT_TRUE(gateway.Install("app", {{"slow", held}, {"echo", Echo()}}).ok());
  for (int i = 0; i < 6; ++i) Start(gateway, "slow");
  EXPECT_EQ(Classify(CallOn(gateway, "slow").status()), Failure::kQueueFull);
  EXPECT_EQ(Execute("echo", "room"), "room");
  for (int i = 0; i < 6; ++i) held->Next().Answer();
}

}  // namespace
}  // namespace drpc
