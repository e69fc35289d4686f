#include "drpc-server/programs/output.h"

#include <algorithm>
#include <chrono>

#include "absl/strings/ascii.h"
#include "trident/text.h"

namespace drpc {
namespace {

constexpr size_t kTailBytes = 1200;

}  // namespace

void Output::Add(std::string_view bytes, trident::Deadline now) {
  if (const auto seconds = (now - refilled_at_) / std::chrono::seconds(1); seconds > 0) {
    allowance_ = std::min(kBurstBytes, allowance_ + seconds * kBytesPerSecond);
    refilled_at_ = now;
    ReportDropped();
  }
  tail_ += bytes.substr(bytes.size() - std::min(bytes.size(), kTailBytes));
  tail_.erase(0, tail_.size() - std::min(tail_.size(), kTailBytes));

  while (!bytes.empty()) {
    if (dropped_ != 0) {
      dropped_ += std::ranges::count(bytes, '\n');
      const size_t last = bytes.rfind('\n');
      if (last != std::string_view::npos) {
        line_.clear();
        cut_ = false;
        bytes.remove_prefix(last + 1);
      }
    }
    const size_t end = std::min(bytes.find('\n'), bytes.size());
    const size_t room = kLongestLine - line_.size();
    line_ += bytes.substr(0, std::min(end, room));
    cut_ = cut_ || end > room;
    if (end == bytes.size()) return;
    bytes.remove_prefix(end + 1);
    EndLine();
  }
}

void Output::EndLine() {
  if (line_.ends_with('\r')) line_.pop_back();
  if (std::exchange(cut_, false)) line_ += "...";
  if (const size_t cost = line_.size() + kLineCost; cost <= allowance_) {
    allowance_ -= cost;
    take_(line_);
  } else {
    ++dropped_;
  }
  line_.clear();
}

void Output::ReportDropped() {
  if (dropped_ == 0) return;
  take_("(" + std::to_string(std::exchange(dropped_, 0)) + " lines were dropped: the program prints too fast)");
}

void Output::End() {
  ReportDropped();
  allowance_ = kBurstBytes;
  if (!line_.empty()) EndLine();
}

std::string Output::Tail() const {
  std::string tail(absl::StripTrailingAsciiWhitespace(tail_));
  if (const size_t first = tail.find('\n'); tail_.size() == kTailBytes && first != std::string::npos) {
    tail.erase(0, first + 1);
  }
  std::erase(tail, '\r');
  const bool utf8 = trident::IsUtf8(tail);
  const auto unsafe = [&](unsigned char c) {
    return (absl::ascii_iscntrl(c) && c != '\n' && c != '\t') || (!utf8 && !absl::ascii_isascii(c));
  };
  std::ranges::replace_if(tail, unsafe, '?');
  return tail;
}

}  // namespace drpc
