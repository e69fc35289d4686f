#include "trident/trace.h"

#include <algorithm>
#include <charconv>
#include <random>

#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"
#include "trident/metrics/current_trace.h"

namespace trident {
namespace {

// Each x is a hexadecimal digit in lower case: the version, the trace's id, the parent's id and the flags.
constexpr std::string_view kForm = "xx-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx-xxxxxxxxxxxxxxxx-xx";
constexpr uint8_t kSampledFlag = 1;
constexpr const char* kRequestIdMark = "drpc/request-id";

bool Fits(char form, char given) {
  return form == '-' ? given == '-' : (given >= '0' && given <= '9') || (given >= 'a' && given <= 'f');
}

uint64_t NumberOf(std::string_view digits) {
  uint64_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number, 16);
  return number;
}

absl::Hex Digits(uint64_t number) { return absl::Hex(number, absl::kZeroPad16); }

}  // namespace

Trace CurrentTrace() { return TraceScope::innermost != nullptr ? *TraceScope::innermost : Trace(); }

bool ReadTraceparent(std::string_view text, Trace& trace) {
  if (!std::ranges::equal(kForm, text.substr(0, kForm.size()), Fits) || text.starts_with("ff")) return false;
  // A later version may add fields and flags, which are not ours to pass on.
  const bool later = !text.starts_with("00");
  if (text.size() > kForm.size() && !(later && text[kForm.size()] == '-')) return false;
  const Trace read{trace.request_id, NumberOf(text.substr(3, 16)), NumberOf(text.substr(19, 16)),
                   NumberOf(text.substr(36, 16)),
                   static_cast<uint8_t>(NumberOf(text.substr(53, 2)) & (later ? kSampledFlag : UINT8_MAX))};
  if ((read.trace_high | read.trace_low) == 0 || read.parent_id == 0) return false;
  trace = read;
  return true;
}

std::string TraceparentOf(const Trace& trace) {
  if (trace.parent_id == 0) return "";
  return absl::StrCat("00-", Digits(trace.trace_high), Digits(trace.trace_low), "-", Digits(trace.parent_id), "-",
                      absl::Hex(trace.flags, absl::kZeroPad2));
}

uint64_t NewRequestId() {
  // Each thread walks all 64-bit numbers from a random start, in odd steps that change every digit.
  static constinit thread_local uint64_t last = 0;
  if (last != 0) last += 0x9E37'79B9'7F4A'7C15;
  if (last == 0) [[unlikely]] {
    std::random_device random;
    last = std::uniform_int_distribution<uint64_t>(1)(random);
  }
  return last;
}

std::string FormatRequestId(uint64_t id) { return id == 0 ? "" : absl::StrCat(Digits(id)); }

std::string RequestIdOf(const absl::Status& failure) {
  return std::string(failure.GetPayload(kRequestIdMark).value_or(absl::Cord()));
}

void SetRequestId(absl::Status& failure, std::string_view id) {
  if (!id.empty()) failure.SetPayload(kRequestIdMark, absl::Cord(absl::string_view(id.data(), id.size())));
}

}  // namespace trident
