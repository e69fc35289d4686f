// A progress bar on standard error, if that is a terminal.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <iostream>
#include <string>

#include "absl/strings/str_format.h"

namespace drpc::command {

class ProgressBar {
 public:
  ~ProgressBar() { Clear(); }

  void Show(const std::string& label, size_t done_bytes, size_t total_bytes) {
    if (!terminal_ || total_bytes == 0) return;
    constexpr size_t kWidth = 30;
    const size_t filled = std::min(kWidth, kWidth * done_bytes / total_bytes);
    std::cerr << absl::StrFormat("\r%s [%s%s] %.1f of %.1f MB\x1b[K", label, std::string(filled, '#'),
                                 std::string(kWidth - filled, ' '), done_bytes / 1e6, total_bytes / 1e6);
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
