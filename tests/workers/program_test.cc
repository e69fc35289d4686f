// How programs start, stop and give way to one another.
#include <fcntl.h>
#include <sys/wait.h>

#include <atomic>

#include "drpc/worker.h"
#include "tests/workers/programs.h"

namespace drpc {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

// Leaves one child in its process group and one outside it, and prints their ids and its own.
constexpr const char* kForks = R"(#!/bin/sh
sleep 600 &
echo pid $!
setsid sh -c 'sleep 600 & echo pid $!'
echo pid $$
)";

pid_t PidIn(const std::string& line) { return std::stoi(line.substr(line.rfind(' '))); }

TEST_F(ProgramTest, RunsTheExample) {
  const auto program = Deploy(Built({{"greeting", "Grüß \"dich\""}}, 2, "greeter"));
  EXPECT_THAT(*program->AwaitReady(trident::Clock::now()), ElementsAre("distinct-words", "greet"));
  EXPECT_EQ(host().Ask("greet", "Ada"), "Grüß \"dich\", Ada!");
  EXPECT_EQ(host().Ask("distinct-words", "to be or not to be"), "[[4]]");

  const std::vector<v1::WorkerStatus> workers = program->workers();
  ASSERT_EQ(workers.size(), 2);
  EXPECT_EQ(workers[1].name(), "worker 2");
  EXPECT_EQ(workers[1].state(), "serving");
  EXPECT_EQ(workers[1].restarts(), 0);
  EXPECT_NE(workers[0].pid(), workers[1].pid());
  EXPECT_THAT(host().workers.attached(), IsEmpty());
}

TEST_F(ProgramTest, TheExampleAlsoRunsByItselfUntilSigterm) {
  const std::string variables = "DRPC_SERVER=" + host().address() + " DRPC_TOKEN=" + kAdminToken;
  auto shell = Launch(Script("#!/bin/sh\nunset DRPC_WORKER_ADDRESS\n" + variables + " exec \"$DRPC_BIN_DIR/greeter\""));
  ASSERT_TRUE(Eventually([&] { return host().Ask("greet", "Ada") == "Hello, Ada!"; }));
  EXPECT_EQ(host().workers.attached().size(), 1);
  shell = nullptr;
  EXPECT_THAT(AwaitLine("server: worker 1"), EndsWith("exited with status 0"));
}

TEST_F(ProgramTest, NeedsNoOpenPort) {
  trident::Engine engine;
  Gateway gateway(engine, Limits());
  Workers workers(gateway);
  const auto program = workers.Launch(Built()).value();
  ASSERT_EQ(program->AwaitReady(trident::Clock::now() + kPatience).status(), absl::OkStatus());
  ASSERT_EQ(gateway.Install("app", {{"obey", program->Serve("obey")}}), absl::OkStatus());
  EXPECT_FALSE(CallOn(gateway, "obey", {.args = "crash"}).ok());
  EXPECT_EQ(Describe(CallOn(gateway, "obey", {.args = "again"})), "again");
}

TEST_F(ProgramTest, SaysWhyAProgramIsNotReady) {
  EXPECT_THAT(WhyNotReady(Script("#!/bin/sh\necho first\nprintf 'no model' >&2\nexit 3")),
              EndsWith("worker 1 exited with status 3; its last output:\nfirst\nno model"));
  EXPECT_THAT(WhyNotReady(Script("#!/bin/sh\nkill -KILL $$")), EndsWith("worker 1 was killed by SIGKILL"));
  EXPECT_THAT(WhyNotReady(Script("print('hello')")), HasSubstr("or begin with a #! line"));
  EXPECT_THAT(WhyNotReady(Script("#!/bin/sh\r\ntrue\r\n")), HasSubstr("ends with a carriage return"));
  EXPECT_THAT(WhyNotReady(Built({}, 1, "absent")), EndsWith("could not be executed: No such file or directory"));

  const auto slow = Launch(Script("#!/bin/sh\necho loading\nexec sleep 600"));
  EXPECT_EQ(AwaitLine("loading"), "worker 1: loading");
  EXPECT_EQ(Describe(slow->AwaitReady(trident::Clock::now()).status()),
            "DEADLINE_EXCEEDED: the program did not attach to the server in time; its last output:\nloading");
  EXPECT_TRUE(absl::IsCancelled(slow->AwaitReady(trident::kNoDeadline, [] { return true; }).status()));
}

TEST_F(ProgramTest, CallsWaitForAProgramThatIsStarting) {
  timing_.vacancy = kPatience;
  const std::shared_ptr<Function> function = Launch(Built())->Serve("obey");
  ASSERT_EQ(host().gateway.Install("app", {{"obey", function}}), absl::OkStatus());
  EXPECT_EQ(host().Ask("obey", "early"), "early");
  EXPECT_FALSE(function->writes_state());
}

TEST_F(ProgramTest, RestartsEverMoreSlowlyWhileCallsFailWithTheCause) {
  timing_ = {.heartbeat = 20ms, .vacancy = 20ms, .first_pause = 20ms};
  const trident::Deadline start = trident::Clock::now();
  const auto program = Launch(Script("#!/bin/sh\nexit 9"));
  ASSERT_EQ(host().gateway.Install("app", {{"f", program->Serve("f")}}), absl::OkStatus());
  ASSERT_TRUE(Eventually([&] { return program->workers()[0].restarts() >= 5; }));
  EXPECT_GE(trident::Clock::now() - start, (1 + 2 + 4 + 8 + 16) * 20ms);
  EXPECT_EQ(program->workers()[0].last_exit(), "exited with status 9");
  EXPECT_EQ(host().Ask("f", ""), "UNAVAILABLE: function \"f\" has no worker: worker 1 exited with status 9");
}

TEST_F(ProgramTest, AProcessInheritsNoTokenDescriptorOrSignalSetting) {
  setenv("DRPC_TOKEN", kAdminToken, 1);
  const int leaky = fcntl(STDERR_FILENO, F_DUPFD, 77);
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  const auto handler = std::signal(SIGUSR1, SIG_IGN);

  const std::string printed = WhyNotReady(Script(R"(#!/bin/sh
echo "token=$DRPC_TOKEN $DRPC_DEPLOYMENT $DRPC_VERSION $DRPC_WORKER_NUMBER $DRPC_ARGUMENTS"
ls -m /proc/self/fd
exec grep -E 'SigBlk|SigIgn' /proc/self/status
)"));
  // glibc reserves signals 32 and 33. The fourth descriptor is that of the listing itself.
  EXPECT_THAT(printed, AllOf(HasSubstr("token= app 7 1 {}\n0, 1, 2, 3\nSigBlk:\t0000000000000000\n"),
                             testing::ContainsRegex("SigIgn:\t0000000[01][08]0000000$")));

  std::signal(SIGUSR1, handler);
  pthread_sigmask(SIG_UNBLOCK, &blocked, nullptr);
  close(leaky);
  unsetenv("DRPC_TOKEN");
}

TEST_F(ProgramTest, ACredentialOpensOneStreamOnThePrivateSocket) {
  const auto program = Deploy(Script(R"(#!/bin/sh
DRPC_WORKER_TOKEN=another-token "$DRPC_BIN_DIR/test-worker"
echo "token $DRPC_WORKER_TOKEN"
echo "address $DRPC_WORKER_ADDRESS"
exec "$DRPC_BIN_DIR/test-worker"
)"));
  EXPECT_THAT(AwaitLine("refused"), EndsWith("this socket needs an unused $DRPC_WORKER_TOKEN"));
  const auto value = [&](const std::string& name) {
    const std::string line = AwaitLine(": " + name + " ");
    return line.substr(line.rfind(' ') + 1);
  };
  EXPECT_THAT(WhyNotReady(Script("#!/bin/sh\nDRPC_WORKER_TOKEN=" + value("token") + " \"$DRPC_BIN_DIR/greeter\"")),
              EndsWith("this socket needs an unused $DRPC_WORKER_TOKEN"));
  EXPECT_THAT(WhyNotReady(Script("#!/bin/sh\nunset DRPC_WORKER_ADDRESS\nDRPC_SERVER=" + host().address() +
                                 " DRPC_TOKEN=$DRPC_WORKER_TOKEN \"$DRPC_BIN_DIR/greeter\"")),
              HasSubstr("a worker needs the admin token"));
}

TEST_F(ProgramTest, ItsProcessesMustServeTheSameFunctions) {
  ProgramSpec spec = Script(R"(#!/bin/sh
[ $DRPC_WORKER_NUMBER = 1 ] && exec "$DRPC_BIN_DIR/greeter"
exec "$DRPC_BIN_DIR/test-worker"
)");
  spec.workers = 2;
  EXPECT_THAT(WhyNotReady(spec), HasSubstr("must serve the same functions"));
}

TEST_F(ProgramTest, ARunningCallEndsOnTheOldVersionWhichThenStops) {
  Deploy(Built({{"prefix", "old:"}}));
  const pid_t old = std::stoi(host().Ask("obey", "pid"));
  Started held = Hold();
  Deploy(Built({{"prefix", "new:"}}));
  EXPECT_EQ(host().Ask("relay", "x"), "new:x");
  Release();
  EXPECT_EQ(Describe(held.result.get()), "old:" + gate());
  EXPECT_EQ(AwaitLine("exited"), "server: worker 1 of version 7 exited with status 0");
  EXPECT_FALSE(IsAlive(old));
}

TEST_F(ProgramTest, NoCallFailsWhileVersionsChange) {
  Deploy(Built({{"prefix", "0:"}}));
  std::jthread caller([&](const std::stop_token& stop) {
    for (int last = 0; !stop.stop_requested();) {
      const std::string reply = host().Ask("relay", "x");
      ASSERT_THAT(reply, testing::MatchesRegex("[0-9]+:x"));
      ASSERT_GE(std::stoi(reply), std::exchange(last, std::stoi(reply)));
    }
  });
  for (int version = 1; version <= 20; ++version) Deploy(Built({{"prefix", std::to_string(version) + ":"}}));
  caller = {};
  EXPECT_TRUE(Eventually([&] { return Lines("server: worker 1 of").size() == 20; }));
}

TEST_F(ProgramTest, KillsAProcessThatIgnoresSigtermAndAllThatItStarted) {
  timing_.stop = 20ms;
  const auto program = Launch(Script(std::string(kForks) + "trap '' TERM\necho deaf\nexec sleep 600"));
  ASSERT_NE(AwaitLine("deaf"), "");
  host().workers.Close();
  EXPECT_THAT(Lines("killed"), ElementsAre(EndsWith("did not stop in time, and was killed by SIGKILL")));
  ASSERT_EQ(Lines(": pid ").size(), 3);
  for (const std::string& line : Lines(": pid ")) EXPECT_FALSE(IsAlive(PidIn(line))) << line;
  EXPECT_THAT(Describe(host().workers.Launch(Built()).status()), StartsWith("UNAVAILABLE"));
}

TEST_F(ProgramTest, AProcessThatExitsLeavesNothingBehind) {
  timing_.first_pause = timing_.longest_pause = kPatience;
  const auto program = Launch(Script(kForks));
  ASSERT_NE(AwaitLine("exited"), "");
  ASSERT_EQ(Lines(": pid ").size(), 3);
  for (const std::string& line : Lines(": pid ")) EXPECT_FALSE(IsAlive(PidIn(line))) << line;
}

TEST_F(ProgramTest, AKilledServerLeavesNothingBehind) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  // The server is this test run again in another process, which has a fixture of its own.
  const auto serve = [&] {
    const ProgramSpec spec = Script(std::string(kForks) + "exec sleep 600");
    const auto program = Launch(spec);
    Eventually([&] { return Lines(": pid ").size() == 3; });
    for (const std::string& line : Lines(": pid ")) std::cerr << PidIn(line) << '\n';
    std::filesystem::remove_all(spec.folder);
    std::raise(SIGKILL);
  };
  const auto all_end = [](const std::string& output) {
    std::istringstream text(output);
    const std::vector<pid_t> pids(std::istream_iterator<pid_t>(text), {});
    return pids.size() == 3 && Eventually([&] { return std::ranges::none_of(pids, IsAlive); });
  };
  EXPECT_EXIT(serve(), testing::KilledBySignal(SIGKILL), testing::Truly(all_end));
}

}  // namespace
}  // namespace drpc
