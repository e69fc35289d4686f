// What one process prints, as lines.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "trident/call.h"

namespace drpc {

// A long line is cut short. Past an allowance that refills with time, lines are counted and dropped, so that a flood
// holds up neither the process nor the server.
class Output {
 public:
  static constexpr size_t kLongestLine = 8192;
  // A line costs its length and kLineCost.
  static constexpr size_t kLineCost = 200;
  static constexpr size_t kBytesPerSecond = size_t{1} << 20;
  static constexpr size_t kBurstBytes = size_t{4} << 20;

  explicit Output(std::function<void(std::string_view line)> take) : take_(std::move(take)) {}

  void Add(std::string_view bytes, trident::Deadline now);
  // Gives what is held back.
  void End();

  // The last few lines, dropped or not, as valid UTF-8 that is safe to print.
  std::string Tail() const;

 private:
  void EndLine();
  void ReportDropped();

  std::function<void(std::string_view line)> take_;
  std::string line_;
  bool cut_ = false;
  std::string tail_;

  size_t allowance_ = kBurstBytes;
  trident::Deadline refilled_at_;
  size_t dropped_ = 0;
};

}  // namespace drpc
