// Reads the value of a flag or a setting into a variable.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace drpc::flags {

// Its error says what is wrong with the value. It refers to its variable, which must outlive it.
using Setter = std::function<absl::Status(const std::string& value)>;

template <typename Text>
Setter Into(Text& text) {
  return [&text](const std::string& value) {
    text = value;
    return absl::OkStatus();
  };
}

Setter Append(std::vector<std::string>& list);
// NAME=VALUE.
Setter IntoMap(std::map<std::string, std::string>& map);
Setter IntoNumber(int& number, int least, int most);
Setter IntoNumber(size_t& number, size_t least, size_t most);
// Seconds, such as 2 or 0.5.
Setter IntoSeconds(std::chrono::nanoseconds& duration);
// Such as 250ms or 5s.
Setter IntoDuration(std::chrono::nanoseconds& duration);
// Bytes, such as 65536, 64KiB, 10MB or 1GiB.
Setter IntoSize(size_t& bytes, size_t most = SIZE_MAX);
// true or false.
Setter IntoBool(bool& value);
// The path of a file that holds it.
Setter IntoToken(std::string& token);
Setter IntoChoice(std::string& choice, std::vector<std::string> choices);

}  // namespace drpc::flags
