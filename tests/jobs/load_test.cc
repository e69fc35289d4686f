// Many jobs on a server that is answering calls.
#include <malloc.h>

#include "drpc/client.h"
#include "drpc/jobs.h"
#include "drpc/server.h"
#include "tests/jobs/support.h"

namespace trident::testing {
namespace {

class Load : public ::testing::Test {
 protected:
  Load() {
    Topology topology;
    topology.NewDrpcStream("echo");
    for (int job = 0; job < kAtOnce; ++job)
      Job(topology, std::to_string(job)).Step("wait", tap_.Source(100), {.chunk = 10});
    Job(topology, "brief").Step("count", Numbers(3)).Aggregate(Count(), {"rows"});
    EXPECT_TRUE(server_->Deploy("d", topology).ok());
  }

  std::string Start(const std::string& job) {
    drpc::v1::StartJobRequest request;
    request.set_job("d." + job);
    return Must(jobs_.Start(request)).name();
  }

  static constexpr int kAtOnce = 200;

  Tap tap_;
  std::unique_ptr<drpc::Server> server_ = Must(drpc::Server::Start({.grpc_port = 0}));
  drpc::Client client_{server_->grpc_address()};
  drpc::JobsAdmin jobs_{drpc::Admin(server_->grpc_address(), {.token = server_->admin_token()})};
};

TEST_F(Load, TwoHundredAtOnce) {
  std::vector<std::string> runs;
  while (runs.size() < kAtOnce) runs.push_back(Start(std::to_string(runs.size())));
  for (const auto list = Must(jobs_.List()); const drpc::v1::JobRun& run : list.runs())
    EXPECT_EQ(run.state(), "running");
  EXPECT_EQ(Must(client_.Execute("echo", "a")), R"([["a"]])");
  tap_.Open();
  for (const std::string& run : runs) EXPECT_EQ(Must(jobs_.Await(run)).steps(0).read(), 100);
}

TEST_F(Load, TenThousandInTurn) {
  const auto bytes_after = [&](int jobs) {
    for (int job = 0; job < jobs; ++job) {
      EXPECT_EQ(Must(jobs_.Await(Start("brief"))).state(), "completed");
      if (job % 100 == 0) {
        EXPECT_EQ(Must(client_.Execute("echo", "a")), R"([["a"]])");
      }
    }
    return mallinfo2().uordblks;
  };
  const size_t once_the_history_is_full = bytes_after(3000);
  EXPECT_LT(bytes_after(7000), once_the_history_is_full + (size_t{4} << 20));
  EXPECT_EQ(Must(jobs_.List()).runs_size(), 1000);
}

}  // namespace
}  // namespace trident::testing
