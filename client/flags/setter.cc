#include "client/flags/setter.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/files/file.h"
#include "trident/text.h"

namespace drpc::flags {
namespace {

absl::Status IsNot(const std::string& value, const std::string& wanted) {
  return absl::InvalidArgumentError(trident::Quote(value) + " is not " + wanted);
}

template <typename Number>
Setter IntoWhole(Number& number, Number least, Number most) {
  return [&number, least, most](const std::string& value) {
    if (absl::SimpleAtoi(value, &number) && number >= least && number <= most) return absl::OkStatus();
    return IsNot(value, absl::StrCat("a whole number from ", least, " to ", most));
  };
}

}  // namespace

Setter Append(std::vector<std::string>& list) {
  return [&list](const std::string& value) {
    list.push_back(value);
    return absl::OkStatus();
  };
}

Setter IntoMap(std::map<std::string, std::string>& map) {
  return [&map](const std::string& value) {
    const size_t equals = value.find('=');
    if (equals == 0 || equals == std::string::npos) return IsNot(value, "NAME=VALUE");
    map[value.substr(0, equals)] = value.substr(equals + 1);
    return absl::OkStatus();
  };
}

Setter IntoNumber(int& number, int least, int most) { return IntoWhole(number, least, most); }
Setter IntoNumber(size_t& number, size_t least, size_t most) { return IntoWhole(number, least, most); }

Setter IntoDuration(std::chrono::nanoseconds& duration) {
  return [&duration](const std::string& value) {
    const auto parsed = trident::ParseDuration(value);
    if (parsed.ok()) duration = *parsed;
    return parsed.status();
  };
}

Setter IntoSeconds(std::chrono::nanoseconds& duration) {
  return [&duration](const std::string& value) {
    double seconds = 0;
    if (absl::SimpleAtod(value, &seconds) && IntoDuration(duration)(value + "s").ok()) return absl::OkStatus();
    return IsNot(value, "a positive number of seconds");
  };
}

Setter IntoSize(size_t& bytes, size_t most) {
  return [&bytes, most](const std::string& value) {
    const std::map<std::string, size_t> units = {
        {"", 1},           {"b", 1},         {"kb", 1000},          {"kib", 1 << 10},
        {"mb", 1'000'000}, {"mib", 1 << 20}, {"gb", 1'000'000'000}, {"gib", 1 << 30}};
    const size_t digits = std::min(value.find_first_not_of("0123456789"), value.size());
    const auto unit = units.find(absl::AsciiStrToLower(absl::StripAsciiWhitespace(value.substr(digits))));
    size_t count = 0;
    if (unit == units.end() || !absl::SimpleAtoi(value.substr(0, digits), &count) || count == 0) {
      return IsNot(value, "a size such as 65536, 64KiB, 10MB or 1GiB");
    }
    if (count > most / unit->second) return IsNot(value, absl::StrCat("at most ", most, " bytes"));
    bytes = count * unit->second;
    return absl::OkStatus();
  };
}

Setter IntoBool(bool& value) {
  return [&value](const std::string& text) {
    if (absl::SimpleAtob(text, &value)) return absl::OkStatus();
    return absl::InvalidArgumentError(trident::Quote(text) + " is neither true nor false");
  };
}

Setter IntoToken(std::string& token) {
  return [&token](const std::string& path) {
    const absl::StatusOr<std::string> read = files::ReadToken(path);
    if (read.ok()) token = *read;
    return read.status();
  };
}

Setter IntoChoice(std::string& choice, std::vector<std::string> choices) {
  return [&choice, choices = std::move(choices)](const std::string& value) {
    choice = value;
    if (std::ranges::find(choices, value) != choices.end()) return absl::OkStatus();
    return IsNot(value, "one of " + absl::StrJoin(choices, ", "));
  };
}

}  // namespace drpc::flags
