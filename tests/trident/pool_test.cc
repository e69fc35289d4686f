#include "trident/execution/pool.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <latch>
#include <optional>

#include "tests/thread_shortage.h"
#include "trident/execution/threads.h"

namespace trident {
namespace {

using namespace std::chrono_literals;

class PoolTest : public testing::Test {
 protected:
  static constexpr int kMost = 16;

  ~PoolTest() override {
    pool_.Drain();
    timers_.Stop();
  }

  // Returns once all are running.
  void OccupyAllThreads() {
    const auto all = std::make_shared<std::latch>(kMost + 1);
    for (int i = 0; i < kMost; ++i) pool_.Post([all] { all->arrive_and_wait(); });
    all->arrive_and_wait();
  }

  // Of some tasks that compute, how many began while over half of the threads were at work.
  int CountCrowded(int tasks) {
    std::atomic<int> running = 0;
    std::atomic<int> crowded = 0;
    for (int i = 0; i < tasks; ++i) {
      pool_.Post([&] {
        if (++running > kMost / 2) ++crowded;
        for (const Deadline end = Clock::now() + 1ms; Clock::now() < end;) continue;
        --running;
      });
    }
    pool_.Drain();
    return crowded;
  }

  Timers timers_;
  Pool pool_{1, kMost, timers_};
};

TEST_F(PoolTest, GrowsForTasksThatBlockAndNotForThoseThatCompute) {
  EXPECT_LT(CountCrowded(200), 50);
  OccupyAllThreads();
}

TEST_F(PoolTest, ShrinksOnceItsTasksStopBlocking) {
  std::latch all(kMost);
  for (int i = 0; i < kMost; ++i) pool_.Post([&] { all.arrive_and_wait(); });
  EXPECT_LT(CountCrowded(400), 300);
}

TEST_F(PoolTest, RunsATaskThatIsBehindEndlessOnes) {
  std::atomic<bool> passed = false;
  for (int i = 0; i < 3; ++i) {
    pool_.Post([&] {
      while (!passed) continue;
    });
  }
  pool_.Post([&] { passed = true; });
  pool_.Drain();
  EXPECT_TRUE(passed);
}

TEST_F(PoolTest, KeepsItsTasksThroughAShortageOfThreads) {
  std::promise<void> over;
  std::optional<ThreadShortage> shortage;
  std::atomic<bool> ran = false;
  timers_.At(Clock::now(), [] {});
  shortage.emplace();
  pool_.Post([&] { ran = true; });
  timers_.At(Clock::now() + 20ms, [&] { over.set_value(); });
  over.get_future().wait();
  EXPECT_FALSE(ran);
  shortage.reset();
  pool_.Drain();
  EXPECT_TRUE(ran);
}

TEST(Timers, WaitOutAShortageOfThreads) {
  std::promise<void> rang;
  std::atomic<bool> asking = false;
  std::optional<ThreadShortage> shortage;
  Timers timers;
  const std::jthread relief([&, asker = gettid()] {
    while (!asking || IsRunnable(asker)) std::this_thread::yield();
    shortage.reset();
  });
  shortage.emplace();
  asking = true;
  timers.At(Clock::now(), [&] { rang.set_value(); });
  EXPECT_EQ(rang.get_future().wait_for(60s), std::future_status::ready);
}

}  // namespace
}  // namespace trident
