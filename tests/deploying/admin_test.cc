#include "drpc/admin.h"

#include <gmock/gmock.h>

#include <atomic>
#include <random>
#include <thread>
#include <vector>

#include "drpc/server_test.h"
#include "tests/temp_folder.h"

namespace drpc {
namespace {

using testing::HasSubstr;

// `outer` replies with its own version and with that of the `inner` that it reached.
Bundle Version(int number, const std::string& name = "app") {
  Bundle bundle;
  bundle.request.set_name(name);
  (*bundle.request.mutable_arguments())["n"] = std::to_string(number);
  bundle.request.mutable_topology()->set_text(R"(
functions:
  inner: [{each: {fn: constant, with: {value: "v${n}"}, out: v}}, {reply: {text: v}}]
  outer:
    - each: {fn: constant, with: {value: "v${n}"}, out: own}
    - call: {function: inner, in: args, out: other}
    - project: [own, other]
)");
  return bundle;
}

class AdminTest : public ServerTest {
 protected:
  Admin admin() { return {server().grpc_address(), {.token = server().admin_token()}}; }
};

TEST_F(AdminTest, RedeploysDropNoCallAndMixNoVersions) {
  ASSERT_TRUE(admin().Deploy(Version(0)).ok());
  client();
  std::atomic<bool> finished = false;
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      while (!finished) {
        const absl::StatusOr<std::string> reply = client().Execute("outer", "");
        ASSERT_EQ(reply.status(), absl::OkStatus());
        const std::string own = reply->substr(2, reply->find(',') - 2);
        ASSERT_EQ(reply->substr(own.size() + 3), own + "]]");
      }
    });
  }
  for (int number = 1; number <= 200; ++number) {
    EXPECT_EQ(admin().Deploy(Version(number)).status(), absl::OkStatus());
    EXPECT_EQ(client().Execute("inner", "").value_or(""), "v" + std::to_string(number));
  }
  finished = true;
  EXPECT_EQ(admin().Status("app")->versions_size(), 10);
}

TEST_F(AdminTest, EveryRpcNeedsTheAdminToken) {
  options().access.tokens = {{"web", "the-token-of-a-named-caller"}};
  ASSERT_TRUE(admin().Deploy(Version(1)).ok());
  const absl::StatusOr<Bundle> upload = Bundle::OfProgram("program", "/bin/true");
  for (const auto& [token, code] : {std::pair("", absl::StatusCode::kUnauthenticated),
                                    {"a-token-that-nobody-has", absl::StatusCode::kUnauthenticated},
                                    {"the-token-of-a-named-caller", absl::StatusCode::kPermissionDenied}}) {
    const Admin stranger(server().grpc_address(), {.token = token});
    const std::vector<absl::Status> refusals = {stranger.Deploy(Version(2)).status(),
                                                stranger.Deploy(*upload).status(),
                                                stranger.List().status(),
                                                stranger.Status("app").status(),
                                                stranger.Logs({}, [](const v1::LogLines&) { return true; }),
                                                stranger.Activate("app").status(),
                                                stranger.Deactivate("app").status(),
                                                stranger.Rollback("app").status(),
                                                stranger.Undeploy("app")};
    for (const absl::Status& refusal : refusals) EXPECT_EQ(refusal.code(), code) << refusal;
  }
  EXPECT_EQ(Execute("inner", ""), "v1");
}

TEST_F(AdminTest, AFunctionOfAnotherDeploymentIsRefused) {
  ASSERT_TRUE(admin().Deploy(Version(1)).ok());
  ASSERT_TRUE(admin().Deactivate("app").ok());
  EXPECT_EQ(admin().Deploy(Version(2, "other")).status(),
            absl::AlreadyExistsError(R"(function "inner" belongs to deployment "app")"));
  EXPECT_EQ(admin().List()->deployments_size(), 1);
  EXPECT_THAT(admin().Undeploy("apq").ToString(), HasSubstr(R"(did you mean "app"?)"));
  EXPECT_TRUE(absl::IsInvalidArgument(admin().Deploy(Version(1, "../app")).status()));
}

// What the server should hold of one deployment.
struct Model {
  struct Kept {
    int value;
    uint64_t replaced;
  };

  std::string Answer() const {
    if (kept.empty()) return "NOT_FOUND";
    return active ? "v" + std::to_string(kept.at(current).value) : "UNAVAILABLE";
  }

  void Deploy(int value) {
    const uint64_t number = kept.empty() ? 1 : kept.rbegin()->first + 1;
    kept[number] = {value, current};
    if (kept.size() > 10) kept.erase(std::next(kept.begin(), kept.begin()->first == current ? 1 : 0));
    current = number;
    active = true;
  }

  bool Rollback() {
    if (kept.empty() || !kept.contains(kept.at(current).replaced)) return false;
    current = kept.at(current).replaced;
    active = true;
    return true;
  }

  std::map<uint64_t, Kept> kept;
  uint64_t current = 0;
  bool active = true;
};

TEST_F(AdminTest, RandomChangesAndRestartsAgreeWithAModel) {
  const TempFolder folder;
  options().data_dir = folder.path();
  std::mt19937 random(5);
  Model model;
  Bundle bad = Version(0);
  bad.request.mutable_topology()->mutable_text()->append("    - project: [missing]\n");
  for (int step = 0; step < 300; ++step) {
    const bool exists = !model.kept.empty();
    const unsigned choice = random() % 40;
    if (choice < 16) {
      ASSERT_TRUE(admin().Deploy(Version(step)).ok());
      model.Deploy(step);
    } else if (choice < 24) {
      ASSERT_EQ(admin().Rollback("app").ok(), model.Rollback());
    } else if (choice < 30) {
      model.active = choice % 2 == 0;
      ASSERT_EQ((model.active ? admin().Activate("app") : admin().Deactivate("app")).ok(), exists);
    } else if (choice < 35) {
      ASSERT_TRUE(absl::IsInvalidArgument(admin().Deploy(bad).status()));
    } else if (choice < 39) {
      Restart();
    } else {
      ASSERT_EQ(admin().Undeploy("app").ok(), exists);
      model = {};
    }
    const absl::StatusOr<std::string> reply = client().Execute("inner", "");
    ASSERT_EQ(reply.value_or(absl::StatusCodeToString(reply.status().code())), model.Answer()) << "step " << step;
  }
  Restart();
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path() / "versions"), {}), model.kept.size());
  server().Shutdown();
}

}  // namespace
}  // namespace drpc
