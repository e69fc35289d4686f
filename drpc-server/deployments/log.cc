#include "drpc-server/deployments/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/rotating_file_sink.h>

#include <algorithm>
#include <fstream>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "client/wire/time_text.h"
#include "trident/text.h"
#include "trident/text/secrets.h"

namespace drpc {
namespace {

// In memory, and in each of the file and the one before it.
constexpr size_t kKeptBytes = size_t{2} << 20;
constexpr size_t kLongestLine = size_t{64} << 10;
constexpr size_t kLinesAMessage = 1000;

using FileSink = spdlog::sinks::rotating_file_sink_st;

std::string EarlierFile(const std::filesystem::path& file) { return FileSink::calc_filename(file, 1); }

}  // namespace

Log::Log(std::filesystem::path file) : file_(std::move(file)) {
  if (file_.empty()) return;
  for (const std::string& path : {EarlierFile(file_), file_.string()}) {
    std::ifstream stored(path);
    for (std::string line; std::getline(stored, line);) {
      if (trident::IsUtf8(line)) Keep(line);
    }
  }
  writer_ = std::make_unique<spdlog::logger>("", std::make_shared<FileSink>(file_, kKeptBytes, 1));
  writer_->set_pattern("%v");
  writer_->flush_on(spdlog::level::info);
}

Log::~Log() = default;

void Log::Add(std::string_view source, std::string_view text) {
  const std::string head = wire::TimeText(absl::ToUnixMillis(absl::Now())) + '\t' + std::string(source) + '\t';
  const std::lock_guard lock(mutex_);
  const std::string shown = trident::WithoutSecrets(text, secrets_);
  for (absl::string_view piece : absl::StrSplit(shown, '\n')) {
    piece = piece.substr(0, kLongestLine);
    std::string line =
        head + (trident::IsUtf8({piece.data(), piece.size()}) ? std::string(piece) : absl::CHexEscape(piece));
    if (writer_ != nullptr) writer_->log(spdlog::level::info, spdlog::string_view_t(line));
    Keep(std::move(line));
  }
  changed_.notify_all();
}

void Log::Hide(const std::string& secret) {
  const std::lock_guard lock(mutex_);
  if (std::ranges::count(secrets_, secret) == 0) secrets_.push_back(secret);
}

std::string Log::Shown(std::string_view text) {
  const std::lock_guard lock(mutex_);
  return trident::WithoutSecrets(text, secrets_);
}

void Log::Keep(std::string line) {
  bytes_ += line.size();
  lines_.push_back(std::move(line));
  for (; bytes_ > kKeptBytes; ++first_) {
    bytes_ -= lines_.front().size();
    lines_.pop_front();
  }
}

void Log::Discard() {
  const std::lock_guard lock(mutex_);
  discarded_ = true;
  changed_.notify_all();
  if (std::exchange(writer_, nullptr) == nullptr) return;
  std::error_code ignored;
  std::filesystem::remove(file_, ignored);
  std::filesystem::remove(EarlierFile(file_), ignored);
}

uint64_t Log::Tail(size_t lines) {
  const std::lock_guard lock(mutex_);
  return first_ + (lines == 0 ? 0 : lines_.size() - std::min(lines, lines_.size()));
}

uint64_t Log::end() {
  const std::lock_guard lock(mutex_);
  return first_ + lines_.size();
}

bool Log::Read(uint64_t& position, std::chrono::milliseconds wait, v1::LogLines& lines) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, wait, [&] { return discarded_ || position < first_ + lines_.size(); });
  position = std::max(position, first_);
  for (size_t count = 0; count < kLinesAMessage && position < first_ + lines_.size(); ++count) {
    std::vector<std::string> parts = absl::StrSplit(lines_[position++ - first_], absl::MaxSplits('\t', 2));
    parts.resize(3);
    v1::LogLine& line = *lines.add_lines();
    line.set_time(std::move(parts[0]));
    line.set_source(std::move(parts[1]));
    line.set_text(std::move(parts[2]));
  }
  return !discarded_;
}

}  // namespace drpc
