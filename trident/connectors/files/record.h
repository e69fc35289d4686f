// Numbers and texts in a row, as positions are stored: "12 5:a.csv 0 ".
#pragma once

#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "trident/text/message.h"

namespace trident::files {

inline void WriteItem(std::string& out, uint64_t number) { out.append(std::to_string(number)).push_back(' '); }
inline void WriteItem(std::string& out, std::string_view text) { out += Cat(text.size(), ":", text, " "); }

std::string Record(const auto&... items) {
  std::string out;
  (WriteItem(out, items), ...);
  return out;
}

class RecordReader {
 public:
  explicit RecordReader(std::string_view record) : rest_(record) {}

  bool empty() const { return rest_.empty(); }

  uint64_t Number() {
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), number);
    Require(error == std::errc());
    Take(end - rest_.begin());
    return number;
  }
  std::string Text() { return std::string(Take(Number())); }

 private:
  static void Require(bool sound) {
    if (!sound) throw Error(absl::StatusCode::kDataLoss, "the stored position in a file is damaged");
  }

  std::string_view Take(size_t bytes) {
    Require(bytes < rest_.size());
    const std::string_view taken = rest_.substr(0, bytes);
    rest_.remove_prefix(bytes + 1);
    return taken;
  }

  std::string_view rest_;
};

}  // namespace trident::files
