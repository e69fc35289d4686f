#include "trident/functions/times.h"

#include <algorithm>
#include <chrono>

#include "absl/strings/ascii.h"
#include "trident/data/digits.h"

namespace trident {
namespace {

// Reads a date, then perhaps a time to the minute, the second or a fraction, then perhaps a zone. Abseil would need a
// try for each of these forms, at ten times the cost of each.
class IsoReader {
 public:
  explicit IsoReader(std::string_view text) : text_(text) {}

  std::optional<int64_t> Milliseconds() {
    const int year = Number(4, 9999);
    const bool extended = Take("-");
    const int month = Number(2, 12);
    valid_ &= Take("-") == extended;
    const std::chrono::year_month_day date = std::chrono::year(year) / month / Number(2, 31);
    int64_t milliseconds = 0;
    if (Take("Tt ")) {
      milliseconds = Minutes() * 60'000;
      if (Take(":") || (!extended && AtDigit())) milliseconds += Seconds();
      Take(" ");
      if (Take("+")) {
        milliseconds -= Minutes() * 60'000;
      } else if (Take("-")) {
        milliseconds += Minutes() * 60'000;
      } else {
        Take("Zz");
      }
    }
    if (!valid_ || !text_.empty() || !date.ok()) return std::nullopt;
    return std::chrono::sys_days(date).time_since_epoch().count() * 86'400'000 + milliseconds;
  }

 private:
  bool AtDigit() const { return !text_.empty() && absl::ascii_isdigit(text_[0]); }

  bool Take(std::string_view any_of) {
    if (text_.empty() || std::ranges::find(any_of, text_[0]) == any_of.end()) return false;
    text_.remove_prefix(1);
    return true;
  }

  int Number(int digits, int most) {
    int number = 0;
    for (; digits > 0 && AtDigit(); --digits, text_.remove_prefix(1)) number = number * 10 + (text_[0] - '0');
    valid_ &= digits == 0 && number <= most;
    return number;
  }

  int64_t Minutes() {
    const int64_t hours = Number(2, 23);
    return hours * 60 + (Take(":") || AtDigit() ? Number(2, 59) : 0);
  }

  int64_t Seconds() {
    int64_t milliseconds = int64_t{Number(2, 60)} * 1000;
    if (Take(".,")) {
      valid_ &= AtDigit();
      for (int64_t unit = 100; AtDigit(); unit /= 10) milliseconds += unit * Number(1, 9);
    }
    return milliseconds;
  }

  std::string_view text_;
  bool valid_ = true;
};

}  // namespace

std::optional<int64_t> ReadIsoTime(ValueView text) { return IsoReader(WithoutSpaces(text.text())).Milliseconds(); }

}  // namespace trident
