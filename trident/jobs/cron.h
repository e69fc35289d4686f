// The times that a schedule names.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "trident/jobs.h"

namespace trident {

class Cron {
 public:
  static absl::StatusOr<Cron> Parse(const Schedule& schedule);

  // The first after `now`; both are epoch milliseconds. When the clocks go forward, a time that is left out comes at
  // the change. When they go back, a time that is repeated comes once, unless every hour is named.
  int64_t Next(int64_t now) const;

 private:
  enum Field : uint8_t { kSecond, kMinute, kHour, kDay, kMonth, kWeekday };

  bool Has(Field field, int64_t value) const { return (fields_[field] >> value & 1) != 0; }
  bool HasDay(absl::CivilDay day) const;
  std::optional<absl::CivilSecond> FirstFrom(absl::CivilSecond time) const;

  // A bit for each value.
  std::array<uint64_t, 6> fields_{};
  // Whether both the day and the weekday are restricted, and so either will do.
  bool either_day_ = false;
  absl::TimeZone zone_;
};

}  // namespace trident
