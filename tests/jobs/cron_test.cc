#include "trident/jobs/cron.h"

#include "tests/jobs/support.h"

namespace trident::testing {
namespace {

// The next times after `from`, in UTC.
std::vector<std::string> Times(const Schedule& schedule, const std::string& from, size_t count) {
  absl::Time time;
  EXPECT_TRUE(absl::ParseTime("%Y-%m-%d %H:%M", from, &time, nullptr));
  const Cron cron = Must(Cron::Parse(schedule));
  std::vector<std::string> times;
  while (times.size() < count) {
    time = absl::FromUnixMillis(cron.Next(absl::ToUnixMillis(time)));
    times.push_back(absl::FormatTime("%m-%d %H:%M:%S", time, absl::UTCTimeZone()));
  }
  return times;
}

TEST(Cron, ReadsListsRangesStepsAndNames) {
  EXPECT_THAT(Times({"*/20 9-10 * * MON-fri"}, "2026-01-02 10:20", 2), ElementsAre("01-02 10:40:00", "01-05 09:00:00"));
  EXPECT_THAT(Times({"0 0 13 * 5"}, "2026-01-08 00:00", 3),
              ElementsAre("01-09 00:00:00", "01-13 00:00:00", "01-16 00:00:00"));
  EXPECT_THAT(Times({"0 0 * * sat-sun"}, "2026-01-01 00:00", 2), ElementsAre("01-03 00:00:00", "01-04 00:00:00"));
  EXPECT_THAT(Times({"15,45 0 0 29 feb ?"}, "2026-01-01 00:00", 2), ElementsAre("02-29 00:00:15", "02-29 00:00:45"));
  EXPECT_THAT(Times({"@daily", "Asia/Kolkata"}, "2026-01-01 00:00", 1), ElementsAre("01-01 18:30:00"));
}

TEST(Cron, RunsOnceOnTheNightsThatTheClocksChange) {
  const Schedule nightly{"30 2 * * *", "Europe/Paris"};
  EXPECT_THAT(Times(nightly, "2026-03-28 12:00", 2), ElementsAre("03-29 01:00:00", "03-30 00:30:00"));
  EXPECT_THAT(Times(nightly, "2026-10-24 12:00", 2), ElementsAre("10-25 00:30:00", "10-26 01:30:00"));
  EXPECT_THAT(Times({"*/30 * * * *", "Europe/Paris"}, "2026-10-25 00:00", 4),
              ElementsAre("10-25 00:30:00", "10-25 01:00:00", "10-25 01:30:00", "10-25 02:00:00"));
}

TEST(Cron, RefusesWhatNamesNoTime) {
  for (const char* cron :
       {"", "* * * *", "* 24 * * *", "*/0 * * * *", "5-1 * * * *", "0 0 30 2 *", "1,,2 * * * *", "x * * * *"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(Cron::Parse({cron}).status())) << cron;
  }
  EXPECT_FALSE(Cron::Parse({"@daily", "../UTC"}).ok());
}

}  // namespace
}  // namespace trident::testing
