// What a deployment has printed, and what has happened to it.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "drpc/v1/admin.pb.h"

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming)
}

namespace drpc {

// Keeps the latest lines, within a bound. Safe to share between threads.
class Log {
 public:
  // Goes on from the lines in `file`, and adds to it. An empty path keeps them only in memory.
  explicit Log(std::filesystem::path file);
  ~Log();

  // Text that has line breaks becomes several lines, and what is not UTF-8 is escaped.
  void Add(std::string_view source, std::string_view text);
  // From now on this value shows in no line, nor in what Shown gives.
  void Hide(const std::string& secret);
  std::string Shown(std::string_view text);
  // Removes the file, and ends the reading.
  void Discard();

  // The position that is `lines` from the end; 0 is the start.
  uint64_t Tail(size_t lines);
  uint64_t end();
  // Gives some lines from `position` on, and moves it. Waits a while if there are none. False once discarded.
  bool Read(uint64_t& position, std::chrono::milliseconds wait, v1::LogLines& lines);

 private:
  void Keep(std::string line);

  std::filesystem::path file_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::unique_ptr<spdlog::logger> writer_;
  // Each is its time, its source and its text, with tabs between.
  std::deque<std::string> lines_;
  std::vector<std::string> secrets_;
  size_t bytes_ = 0;
  uint64_t first_ = 0;
  bool discarded_ = false;
};

}  // namespace drpc
