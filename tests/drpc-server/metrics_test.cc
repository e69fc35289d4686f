#include "trident/metrics.h"

#include <gmock/gmock.h>
#include <sched.h>

#include <atomic>
#include <random>
#include <thread>

#include "drpc-server/gateway/call_history.h"
#include "trident/metrics/plan_meter.h"
#include "trident/metrics/reports.h"
#include "trident/trace.h"

namespace drpc {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::Key;
using trident::PlanReport;

constexpr const char* kTraceparent = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01";

std::string PassedOn(const std::string& text) {
  trident::Trace trace;
  const bool valid = trident::ReadTraceparent(text, trace);
  EXPECT_EQ(valid, !trident::TraceparentOf(trace).empty());
  return trident::TraceparentOf(trace);
}

TEST(Traceparent, IsPassedOnUnchangedOrNotAtAll) {
  std::mt19937 random(1);
  const std::string valid = kTraceparent;
  const std::string others = std::string("0189afgAF- \n\xFF") + '\0';
  for (int round = 0; round < 5000; ++round) {
    std::string text = valid;
    const size_t at = 2 + random() % (text.size() - 2);
    text[at] = others[random() % others.size()];
    const bool fits = valid[at] == '-' ? text[at] == '-' : others.find(text[at]) < 6;
    ASSERT_EQ(PassedOn(text), fits ? text : "");
    ASSERT_EQ(PassedOn(valid.substr(0, at)), "");
  }
}

TEST(Traceparent, FollowsTheRulesForVersionsAndZeros) {
  const std::string ids = std::string(kTraceparent).substr(2, 51);
  EXPECT_EQ(PassedOn("cc" + ids + "09-more"), kTraceparent);
  EXPECT_EQ(PassedOn("cc" + ids + "01more"), "");
  EXPECT_EQ(PassedOn("00" + ids + "01-more"), "");
  EXPECT_EQ(PassedOn("ff" + ids + "01"), "");
  EXPECT_EQ(PassedOn("00-" + std::string(32, '0') + "-b7ad6b7169203331-01"), "");
  EXPECT_EQ(PassedOn("00-0af7651916cd43dd8448eb211c80319c-0000000000000000-01"), "");
}

TEST(CallCounts, QuantilesAreWithinABucketOfTheTruth) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 50; ++round) {
    CallCounts counts;
    std::vector<uint64_t> times(1000);
    for (uint64_t& time : times) {
      time = 1000 + (random() >> (26 + random() % 30));
      const size_t bucket = CallCounts::BucketOf(time);
      ASSERT_EQ(bucket, std::ranges::lower_bound(CallCounts::kBounds, time) - CallCounts::kBounds.begin());
      ++counts.cells[bucket];
    }
    std::ranges::sort(times);
    EXPECT_NEAR(counts.Quantile(0.5) * 1e9 / static_cast<double>(times[499]), 1, 0.29);
    EXPECT_NEAR(counts.Quantile(0.99) * 1e9 / static_cast<double>(times[989]), 1, 0.29);
  }
  EXPECT_EQ(CallCounts::BucketOf(0), 0);
  EXPECT_EQ(CallCounts::BucketOf(UINT64_MAX), CallCounts::kBuckets - 1);
  EXPECT_EQ(CallCounts().Quantile(0.5), 0);
}

TEST(CallHistory, MergesAStepAndForgetsWhatIsOld) {
  CallHistory history({.step = 60, .span = 180});
  CallCounts one;
  one.cells[CallCounts::kFirstCode] = 1;
  for (const int64_t time : {60, 120, 179, 240}) history.Add(time, one);
  history.Add(250, {});
  const auto at = [&](int64_t now) {
    CallHistory::Points points;
    history.AddTo(points, now);
    return points;
  };
  EXPECT_THAT(at(250), ElementsAre(Key(120), Key(240)));
  EXPECT_EQ(at(250)[120].calls(), 2);
  EXPECT_THAT(at(300), ElementsAre(Key(240)));
  history.Add(130, one);  // The clock has been set back.
  EXPECT_EQ(at(250).size(), 1);
  EXPECT_EQ(at(250)[120].calls(), 3);
}

std::shared_ptr<trident::PlanMeter> TwoSteps() {
  return std::make_shared<trident::PlanMeter>(PlanReport::Kind::kFunction, "f",
                                              trident::Outline{{{"first"}, {"second", {0}}}, {0, 1}});
}

TEST(Tally, LosesNoRowWhileItIsRead) {
  const auto meter = TwoSteps();
  std::vector<std::jthread> lanes(4);
  for (std::jthread& lane : lanes) {
    lane = std::jthread([&] {
      for (int made = 0; made < 200; ++made) {
        trident::Tally tally(meter);
        for (int run = 0; run < 50; ++run) {
          run == 25 ? tally.BeginAlone() : tally.Begin(true, false);
          tally.AddRows(0, 3);
        }
      }
    });
  }
  for (uint64_t seen = 0; seen < 40'000;) {
    const uint64_t runs = meter->Read().runs;
    ASSERT_GE(runs, seen);
    seen = runs;
  }
  lanes.clear();
  EXPECT_EQ(meter->Read().steps[1].rows_in, 120'000);
}

// The load on the machine can only lengthen a run, so the least of several estimates is the one to judge.
TEST(Tally, EstimatesTheTimeOfQuickRuns) {
  constexpr int kRuns = 20'000;
  double least = 100;
  for (int round = 0; round < 20 && least > 1.5; ++round) {
    const auto meter = TwoSteps();
    trident::Tally tally(meter);
    for (int run = 0; run < kRuns; ++run) {
      tally.Begin(true, false);
      tally.Resume();
      for (const auto ends = trident::Clock::now() + 2us; trident::Clock::now() < ends;) continue;
      tally.Lap(1);
    }
    EXPECT_EQ(meter->Read().steps[0].time, 0ns);
    least = std::min<double>(least, meter->Read().steps[1].time / (kRuns * 2.0us));
  }
  EXPECT_NEAR(least, 1.1, 0.4);
}

TEST(Tally, CountsAWaitForTheCoreOnce) {
  const auto meter = TwoSteps();
  trident::Tally tally(meter);
  for (int run = 0; run < 10'000; ++run) tally.Begin(true, false);
  // Until a run is sampled.
  while (meter->Read().steps[0].time == 0ns) {
    tally.Begin(true, false);
    tally.Resume();
    tally.Lap(0);
  }
  const auto start = trident::Clock::now();
  std::jthread([&] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    // It inherits the core, so each of its turns is one that this thread has lost.
    std::atomic<int> turns = 0;
    const std::jthread rival([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::yield()) ++turns;
    });
    tally.Resume();
    for (const int enough = turns + 2; turns < enough || trident::Clock::now() < start + 5ms;) continue;
    tally.Lap(1);
  }).join();
  EXPECT_LE(meter->Read().steps[1].time, trident::Clock::now() - start);
}

TEST(Reports, GainsAddUpToTheWholeWithinTheLimits) {
  std::mt19937 random(3);
  trident::Report told;
  trident::Report sum;
  trident::Report now{{TwoSteps()->Read()}};
  uint64_t counted = 0;
  for (int round = 0; round < 1000; ++round) {
    now.plans[0].steps[random() % 2].rows_out += random() % 3;
    counted += round;
    now.counters[std::to_string(random() % 150)] += round;
    AddTo(sum, Since(std::exchange(told, now), now), 3);
    ASSERT_EQ(sum.plans[0].steps[1].rows_out, now.plans[0].steps[1].rows_out);
  }
  EXPECT_THAT(Since(now, now).plans, testing::IsEmpty());
  EXPECT_EQ(sum.counters.size(), trident::Counter::kMostNames + 1);
  for (const auto& [name, value] : sum.counters) counted -= value;
  EXPECT_EQ(counted, 0);

  now.plans[0].name = "over the limit of steps";
  AddTo(sum, now, 3);
  EXPECT_THAT(sum.plans, ElementsAre(testing::Field(&PlanReport::name, "f")));
}

}  // namespace
}  // namespace drpc
