#include "trident/jobs/cron.h"

#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "trident/text/message.h"

namespace trident {
namespace {

struct Range {
  std::string_view what;
  int least;
  int most;
  // From `least` on.
  std::vector<std::string> names;
};

int ReadValue(const std::string& text, const Range& range) {
  int value = range.least + static_cast<int>(std::ranges::find(range.names, text) - range.names.begin());
  if (std::ranges::count(range.names, text) != 0) return value;
  if (absl::SimpleAtoi(text, &value) && value >= range.least && value <= range.most) return value;
  throw Error(Cat("the ", range.what, " is from ", range.least, " to ", range.most, ", not ", Quote(text)));
}

uint64_t ReadField(const std::string& text, const Range& range) {
  uint64_t bits = 0;
  for (const absl::string_view part : absl::StrSplit(text, ',')) {
    const std::vector<std::string> stepped = absl::StrSplit(part, absl::MaxSplits('/', 1));
    const std::vector<std::string> ends = absl::StrSplit(stepped[0], absl::MaxSplits('-', 1));
    const int step = stepped.size() == 1 ? 1 : ReadValue(stepped[1], {"step", 1, range.most});
    const bool all = stepped[0] == "*" || stepped[0] == "?";
    const int first = all ? range.least : ReadValue(ends[0], range);
    int last = ends.size() == 2 ? ReadValue(ends[1], range) : all || stepped.size() == 2 ? range.most : first;
    // Sunday is both 0 and 7.
    if (range.most == 7 && last == 0 && first != 0) last = 7;
    if (last < first) throw Error(Cat("the range ", Quote(stepped[0]), " runs backward"));
    for (int value = first; value <= last; value += step) bits |= uint64_t{1} << value;
  }
  return bits;
}

std::vector<std::string> FieldsOf(const std::string& cron) {
  const std::map<std::string, std::string> shorthands = {{"@hourly", "0 * * * *"},
                                                         {"@daily", "0 0 * * *"},
                                                         {"@weekly", "0 0 * * 0"},
                                                         {"@monthly", "0 0 1 * *"},
                                                         {"@yearly", "0 0 1 1 *"}};
  const std::string text = shorthands.contains(cron) ? shorthands.at(cron) : absl::AsciiStrToLower(cron);
  std::vector<std::string> fields = absl::StrSplit(text, absl::ByAnyChar(" \t"), absl::SkipEmpty());
  if (fields.size() == 5) fields.insert(fields.begin(), "0");
  if (fields.size() != 6)
    throw Error("give the minute, hour, day, month and weekday, with or without the second first");
  return fields;
}

}  // namespace

absl::StatusOr<Cron> Cron::Parse(const Schedule& schedule) try {
  const std::array<Range, 6> ranges = {{
      {"second", 0, 59},
      {"minute", 0, 59},
      {"hour", 0, 23},
      {"day", 1, 31},
      {"month", 1, 12, {"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"}},
      {"weekday", 0, 7, {"sun", "mon", "tue", "wed", "thu", "fri", "sat"}},
  }};
  Cron cron;
  // The library would read a path as a zone's file.
  if (schedule.zone.starts_with('/') || schedule.zone.find_first_of(".:") != std::string::npos ||
      !absl::LoadTimeZone(schedule.zone, &cron.zone_)) {
    return absl::InvalidArgumentError(Cat("no time zone ", Quote(schedule.zone), "; name one such as Europe/Paris"));
  }
  const std::vector<std::string> fields = FieldsOf(schedule.cron);
  std::ranges::transform(fields, ranges, cron.fields_.begin(), ReadField);
  cron.fields_[kWeekday] |= cron.fields_[kWeekday] >> 7;
  cron.either_day_ = fields[kDay].find_first_of("*?") != 0 && fields[kWeekday].find_first_of("*?") != 0;
  if (!cron.FirstFrom(absl::CivilSecond(2000))) throw Error("there is no such day");
  return cron;
} catch (...) {
  return CurrentFailure("cron " + Quote(schedule.cron));
}

bool Cron::HasDay(absl::CivilDay day) const {
  const bool weekday = Has(kWeekday, (static_cast<int>(absl::GetWeekday(day)) + 1) % 7);
  return Has(kMonth, day.month()) && (either_day_ ? Has(kDay, day.day()) || weekday : Has(kDay, day.day()) && weekday);
}

std::optional<absl::CivilSecond> Cron::FirstFrom(absl::CivilSecond time) const {
  // The longest wait for a leap day on a given weekday.
  for (const absl::CivilYear end = absl::CivilYear(time) + 41; time < end;) {
    if (!HasDay(absl::CivilDay(time))) {
      time = absl::CivilDay(time) + 1;
    } else if (!Has(kHour, time.hour())) {
      time = absl::CivilHour(time) + 1;
    } else if (!Has(kMinute, time.minute())) {
      time = absl::CivilMinute(time) + 1;
    } else if (!Has(kSecond, time.second())) {
      ++time;
    } else {
      return time;
    }
  }
  return std::nullopt;
}

int64_t Cron::Next(int64_t now) const {
  const absl::Time after = absl::FromUnixMillis(now);
  const bool every_hour = std::popcount(fields_[kHour]) == 24;
  const absl::CivilSecond local = absl::ToCivilSecond(after, zone_);
  // If the clocks are about to go back, the next time may be earlier on them.
  const absl::TimeZone::TimeInfo here = zone_.At(local);
  absl::CivilSecond from = local - absl::ToInt64Seconds(here.post - here.pre);
  absl::Time best = absl::InfiniteFuture();
  while (const std::optional<absl::CivilSecond> time = FirstFrom(from)) {
    const absl::TimeZone::TimeInfo at = zone_.At(*time);
    const absl::Time first = at.kind == absl::TimeZone::TimeInfo::SKIPPED ? at.trans : at.pre;
    if (first > after) return absl::ToUnixMillis(std::min(best, first));
    if (every_hour && at.post > after) best = std::min(best, at.post);
    from = *time + 1;
  }
  return absl::ToUnixMillis(best);
}

}  // namespace trident
