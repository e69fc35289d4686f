// Topologies behind a real server, called through the client.
#include "drpc/server_test.h"

#include <gmock/gmock.h>
#include <malloc.h>

#include <atomic>
#include <latch>
#include <semaphore>
#include <thread>

#include "drpc-server/gateway/gateway.h"
#include "tests/drpc-server/functions.h"
#include "trident/error.h"
#include "trident/topology.h"

namespace drpc {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

class TopologyServerTest : public ServerTest {
 protected:
  // Before the gates go, as calls may be waiting at them.
  void TearDown() override { server().Shutdown(); }

  // "gated" waits for `open`, and "throw" throws its argument.
  void DeployAll() {
    DeployFile(WordCountFile());
    trident::Topology topology;
    const auto gated = [this](std::string_view) {
      entered.release();
      open.wait();
      ++ran;
      return true;
    };
    topology.NewDrpcStream("gated").Filter({"args"}, gated).ReplyText("args");
    topology.NewDrpcStream("throw").Filter({"args"}, [](std::string_view text) -> bool {
      if (text == "denied") throw trident::Error(absl::StatusCode::kPermissionDenied, "not yours");
      throw std::runtime_error(std::string(text));
    });
    Deploy(topology);
  }

  std::counting_semaphore<> entered{0};
  std::latch open{1};
  std::atomic<int> ran = 0;
};

TEST_F(TopologyServerTest, AnswersTheExamples) {
  DeployFile(WordCountFile());
  EXPECT_EQ(Execute("exclamation", "china"), "china!");
  EXPECT_EQ(Execute("word-count", "mywife asdf asdf asdfasdfasfweqw saaa weweew"), "[[5]]");
  EXPECT_EQ(Execute("word-count", ""), "[[0]]");

  const trident::Table rows = client().Call("word-count", {.args = "a b b", .typed_rows = true})->rows.value();
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows.schema().at(0).name, "word-count");
  EXPECT_EQ(rows.at(0, 0), trident::ValueView(2));
}

TEST_F(TopologyServerTest, AnExceptionFailsItsCallAlone) {
  DeployAll();
  auto thrown = client().ExecuteAsync("throw", "boom");
  auto neighbour = client().ExecuteAsync("exclamation", "fine");
  EXPECT_THAT(Describe(thrown.get()), AllOf(StartsWith("INVALID_ARGUMENT"), HasSubstr("boom"), HasSubstr("step 1")));
  EXPECT_EQ(Describe(neighbour.get()), "fine!");
  EXPECT_THAT(Describe(client().Execute("throw", "denied")), StartsWith("PERMISSION_DENIED"));
}

TEST_F(TopologyServerTest, ACallThatExpiresInTheQueueNeverRuns) {
  options().engine.user_threads = 1;
  DeployAll();
  auto first = client().ExecuteAsync("gated", "first");
  entered.acquire();
  const Result second = CallOn(server().dispatcher(), "gated", {.deadline = trident::Clock::now() + 20ms});
  EXPECT_TRUE(absl::IsDeadlineExceeded(second.status()));
  open.count_down();
  EXPECT_EQ(Describe(first.get()), "first");
  server().Shutdown();
  EXPECT_EQ(ran, 1);
}

TEST_F(TopologyServerTest, TheDefaultDeadlineIsKeptWhileAFunctionBlocks) {
  options().limits.default_timeout = 50ms;
  DeployAll();
  EXPECT_THAT(Describe(client().Execute("gated", "")), StartsWith("DEADLINE_EXCEEDED"));
  open.count_down();
}

TEST_F(TopologyServerTest, OddAndHugeArgumentsGetAnAnswerOrAClearError) {
  options().engine.max_reply_bytes = 30 << 20;
  DeployAll();
  const std::string word(20 << 20, 'w');
  EXPECT_EQ(Execute("word-count", word), "[[1]]");
  EXPECT_TRUE(Execute("exclamation", word) == word + "!");
  EXPECT_THAT(Describe(client().Execute("exclamation", word + word).status()),
              AllOf(StartsWith("RESOURCE_EXHAUSTED"), HasSubstr("reply")));
  EXPECT_THAT(Describe(client().Execute("word-count", "a \xc3")), HasSubstr("not valid UTF-8"));
  EXPECT_THAT(Describe(client().Execute(word, "")), StartsWith("NOT_FOUND"));
}

TEST_F(TopologyServerTest, ASmallCallIsAnsweredWhileSlowOnesFillEveryThread) {
  options().engine.user_threads = 4;
  DeployAll();
  std::vector<std::future<absl::StatusOr<std::string>>> slow(20);
  for (auto& call : slow) call = client().ExecuteAsync("gated", "slow");
  for (int i = 0; i < 4; ++i) entered.acquire();
  trident::Engine& engine = server().gateway().engine();
  for (size_t i = 0; i < engine.options().threads; ++i) engine.Compute([this] { open.wait(); });

  EXPECT_EQ(Describe(client().Execute("word-count", "a b")), "[[2]]");
  open.count_down();
  for (auto& call : slow) EXPECT_EQ(Describe(call.get()), "slow");
}

TEST_F(TopologyServerTest, AMillionMixedCallsLeaveMemoryLevel) {
  DeployAll();
  open.count_down();
  int wrong = 0;
  const auto run = [&](int thousands) {
    for (int round = 0; round < thousands; ++round) {
      std::latch answered(1000);
      for (int i = 0; i < 1000; ++i) {
        const std::string unique = std::to_string(round * 1000 + i);
        const auto call = [&](const std::string& function, const std::string& args, bool ok) {
          client().ExecuteAsync(function, args, [&, ok](const auto& result) {
            wrong += result.ok() == ok ? 0 : 1;
            answered.count_down();
          });
        };
        if (i % 100 == 0) {
          call("throw", unique, false);
        } else if (i % 10 == 1) {
          call("misspelt-" + unique, "", false);
        } else if (i % 10 == 2) {
          call("exclamation", "\xff", false);
        } else {
          call(i % 10 == 3 ? "gated" : "word-count", "a b " + unique, true);
        }
      }
      answered.wait();
    }
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
  };
  const size_t warm = run(100);
  EXPECT_LT(run(1000), warm + (6 << 20));
  EXPECT_EQ(wrong, 0);
}

TEST_F(TopologyServerTest, APortInUseIsAnError) {
  const std::string address = server().grpc_address();
  const int port = std::stoi(address.substr(address.rfind(':') + 1));
  EXPECT_THAT(Describe(Server::Start({.grpc_port = port}).status()), AllOf(HasSubstr(address), HasSubstr("in use")));
}

TEST_F(TopologyServerTest, ARunningCallAndItsCallStepsEndOnTheOldVersion) {
  const auto version = [this](const std::string& mark) {
    trident::Topology topology;
    topology.NewDrpcStream("inner").Each({"args"}, trident::Append(mark), {"text"}).ReplyText("text");
    const auto gated = [this](std::string_view) {
      entered.release();
      open.wait();
      return true;
    };
    topology.NewDrpcStream("outer").Filter({"args"}, gated).Call("inner", {"args"}, {"text"}).ReplyText("text");
    return topology;
  };
  Deploy(version("1"));
  auto running = client().ExecuteAsync("outer", "v");
  entered.acquire();
  Deploy(version("2"));
  open.count_down();
  EXPECT_EQ(Describe(running.get()), "v1");
  EXPECT_EQ(Execute("outer", "v"), "v2");

  EXPECT_TRUE(absl::IsAlreadyExists(server().Deploy("other", version("3"))));
  EXPECT_TRUE(absl::IsInvalidArgument(server().Deploy("../other", {})));
  EXPECT_TRUE(server().Undeploy("test").ok());
  EXPECT_TRUE(absl::IsNotFound(client().Execute("inner", "").status()));
}

}  // namespace
}  // namespace drpc
