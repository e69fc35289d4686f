// Programs that crash, loop, stop or flood.
#include <random>

#include "tests/workers/programs.h"

namespace drpc {
namespace {

using namespace std::chrono_literals;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

class ProgramFaults : public ProgramTest {
 protected:
  ProgramFaults() { timing_ = {.heartbeat = 20ms, .stuck = kPatience, .isolation = kPatience, .vacancy = kPatience}; }
};

TEST_F(ProgramFaults, ACallThatCrashesItsWorkerHarmsNoOther) {
  std::mt19937 random(1);
  for (const size_t workers : {1, 3}) {
    const auto program = Deploy(Built({}, workers));
    for (const char* function : {"obey", "obey-inline"}) {
      std::vector<std::string> orders(300);
      for (int i = 0; std::string & order : orders) order = ++i <= 3 ? "crash" : std::to_string(i);
      std::ranges::shuffle(orders, random);
      std::vector<Started> calls;
      calls.reserve(orders.size());
      for (const std::string& order : orders) calls.push_back(host().Begin(function, order));
      for (size_t i = 0; i < calls.size(); ++i) {
        const std::string reply = Describe(calls[i].result.get());
        EXPECT_THAT(reply, StartsWith(orders[i] == "crash" ? "UNAVAILABLE: worker" : orders[i]));
      }
    }
  }
  EXPECT_THAT(AwaitLine("killed"), EndsWith("of version 7 was killed by SIGSEGV"));
}

TEST_F(ProgramFaults, CallsThatCrashDoNotLengthenThePauseForTheNext) {
  timing_.first_pause = timing_.longest_pause = 1h;
  timing_.longest_pause_after_call = 1ms;
  Deploy(Built());
  for (int i = 0; i < 3; ++i) EXPECT_THAT(host().Ask("obey", "crash"), HasSubstr("as another worker had before it"));
  EXPECT_EQ(host().Ask("obey", "sound"), "sound");
}

TEST_F(ProgramFaults, ACallThatIsNotRepeatableFailsWithItsWorker) {
  const auto program = Deploy(Built({{"repeatable", "no"}}));
  Started held = Hold();
  kill(static_cast<pid_t>(program->workers()[0].pid()), SIGKILL);
  EXPECT_EQ(Describe(held.result.get()),
            "UNAVAILABLE: worker 1 of deployment app died or lost its connection during the call");
  EXPECT_EQ(host().Ask("obey", "next"), "next");
  EXPECT_EQ(program->workers()[0].restarts(), 1);
  EXPECT_EQ(program->workers()[0].last_exit(), "was killed by SIGKILL");
}

TEST_F(ProgramFaults, ALoopingWorkerIsReplacedOnceItsOtherCallsHaveEnded) {
  timing_.stuck = 1s;
  Deploy(Built({{"repeatable", "no"}}));
  const std::string old = host().Ask("obey", "pid");
  Started held = Hold();
  Started looping = host().Begin("obey", "loop");
  ASSERT_NE(AwaitLine("looping"), "");
  looping.cancel(absl::CancelledError(""));

  ASSERT_EQ(AwaitLine("stuck"), "server: worker 1 is stuck, and will be replaced");
  EXPECT_NE(std::stoi(host().Ask("obey", "pid")), std::stoi(old));
  Release();
  EXPECT_EQ(Describe(held.result.get()), gate());
  EXPECT_THAT(AwaitLine("got stuck"), HasSubstr("worker 1 of version 7 got stuck, and "));
  EXPECT_FALSE(IsAlive(std::stoi(old)));
}

TEST_F(ProgramFaults, AStoppedProcessIsReplaced) {
  timing_.stuck = 500ms;
  Deploy(Built());
  const pid_t old = std::stoi(host().Ask("obey", "pid"));
  kill(old, SIGSTOP);
  EXPECT_TRUE(Eventually([&] { return std::stoi(host().Ask("obey", "pid")) != old; }));
  EXPECT_THAT(AwaitLine("got stuck"), EndsWith("got stuck, and was killed by SIGKILL"));
}

TEST_F(ProgramFaults, ABusyWorkerIsLeftAloneThoughItSendsNoHeartbeat) {
  timing_.stuck = 500ms;
  Deploy(Built());
  const trident::Deadline start = trident::Clock::now();
  EXPECT_EQ(host().Ask("obey-inline", "compute"), "compute");
  ASSERT_GT(trident::Clock::now() - start, 2 * timing_.stuck);
  EXPECT_THAT(Lines("stuck"), IsEmpty());
}

TEST_F(ProgramFaults, ABusyWorkerIsNotBlamedForACancellationThatItCannotRead) {
  timing_.stuck = 500ms;
  const auto program = Deploy(Built());
  Started busy = host().Begin("obey-inline", "compute");
  ASSERT_NE(AwaitLine("computing"), "");
  // One that has yet to be sent ends at once, and then another is tried.
  EXPECT_TRUE(Eventually([&] {
    Started later = host().Begin("obey", "later");
    later.result.wait_for(timing_.heartbeat);
    later.cancel(absl::CancelledError(""));
    return program->workers()[0].running_calls() != 1;
  }));
  EXPECT_EQ(Describe(busy.result.get()), "compute");
  EXPECT_THAT(Lines("stuck"), IsEmpty());
}

TEST_F(ProgramFaults, ASilentLoopIsFoundThoughLaterCallsStillWait) {
  timing_.stuck = 500ms;
  Deploy(Built());
  Started looping = host().Begin("obey-inline", "loop");
  ASSERT_NE(AwaitLine("looping"), "");
  Started later = host().Begin("obey", "later");
  looping.cancel(absl::CancelledError(""));
  EXPECT_EQ(Describe(later.result.get()), "later");
  EXPECT_NE(AwaitLine("got stuck"), "");
}

TEST_F(ProgramFaults, AProcessThatGetsSigtermFinishesItsCallsBesideItsSuccessor) {
  Deploy(Built({{"repeatable", "no"}}));
  const pid_t old = std::stoi(host().Ask("obey", "pid"));
  Started held = Hold();
  kill(old, SIGTERM);
  EXPECT_TRUE(Eventually([&] { return std::stoi(host().Ask("obey", "pid")) != old; }));
  Release();
  EXPECT_EQ(Describe(held.result.get()), gate());
  EXPECT_THAT(AwaitLine("exited"), EndsWith("exited with status 0"));
}

TEST_F(ProgramFaults, AFloodOfOutputIsCountedAndDropped) {
  Deploy(Script("#!/bin/sh\nyes flood | head -n 2000000\nexec \"$DRPC_BIN_DIR/test-worker\""));
  EXPECT_EQ(host().Ask("obey", "print me"), "print me");
  host().workers.Close();
  size_t lines = Lines("worker 1: flood").size() + Lines("print me").size();
  EXPECT_LT(lines, 1'000'000);
  for (const std::string& note : Lines("were dropped")) lines += std::stoul(note.substr(note.find('(') + 1));
  EXPECT_EQ(lines, 2'000'001);
}

}  // namespace
}  // namespace drpc
