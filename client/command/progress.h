// A progress bar on standard error, if that is a terminal.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <iostream>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"

namespace drpc::command {

class ProgressBar {
 public:
  ~ProgressBar() { Clear(); }

  void Show(const std::string& label, size_t done_bytes, size_t total_bytes) {
    if (total_bytes == 0) return;
    ShowShare(label, static_cast<double>(done_bytes) / static_cast<double>(total_bytes),
              absl::StrFormat("%.1f of %.1f MB", done_bytes / 1e6, total_bytes / 1e6));
  }

  // `share` is from 0 to 1. The cursor stays at the start of the line, so that other output replaces the bar.
  void ShowShare(const std::string& label, double share, const std::string& amount) {
    if (!terminal_) return;
    constexpr size_t kWidth = 30;
    const size_t filled = std::min(kWidth, static_cast<size_t>(kWidth * share));
    std::cerr << absl::StrFormat("\r%s [%s%s] %s\x1b[K\r", label, std::string(filled, '#'),
                                 std::string(kWidth - filled, ' '), amount);
    shown_ = true;
  }

  void Clear() {
    if (std::exchange(shown_, false)) std::cerr << "\r\x1b[K";
  }

 private:
  bool terminal_ = isatty(STDERR_FILENO) == 1;
  bool shown_ = false;
};

}  // namespace drpc::command
