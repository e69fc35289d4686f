#include "drpc-server/gateway/failure.h"

#include <algorithm>
#include <array>
#include <string>

#include "absl/strings/cord.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "trident/text.h"
#include "trident/text/queue_full.h"

namespace drpc {
namespace {

using Code = absl::StatusCode;

// gRPC clients accept 8 KB of trailers, in which a byte of the message may take three.
constexpr size_t kLongestMessage = 2000;

struct Row {
  Failure failure;
  Code code;
  // Tells the failure from another with the same code, as a payload of the status.
  const char* mark = nullptr;
};

// Marked rows come before the unmarked row of their code.
constexpr std::array<Row, 11> kTable = {{
    {Failure::kNoSuchFunction, Code::kNotFound, "drpc/no-such-function"},
    {Failure::kQueueFull, Code::kResourceExhausted, trident::kQueueFullMark},
    {Failure::kShuttingDown, Code::kUnavailable, "drpc/shutting-down"},
    {Failure::kDeclined, Code::kUnavailable, "drpc/declined"},
    {Failure::kWritesState, Code::kFailedPrecondition, "drpc/writes-state"},
    {Failure::kFunctionFailed, Code::kInvalidArgument},
    {Failure::kDeadlinePassed, Code::kDeadlineExceeded},
    {Failure::kOverLimit, Code::kResourceExhausted},
    {Failure::kUnavailable, Code::kUnavailable},
    {Failure::kUnauthenticated, Code::kUnauthenticated},
    {Failure::kNotAllowed, Code::kPermissionDenied},
}};

std::string_view Head(std::string_view text) {
  size_t size = std::min(text.size(), kLongestMessage);
  while (size > kLongestMessage - 4 && size < text.size() && (text[size] & 0xC0) == 0x80) --size;
  return text.substr(0, size);
}

}  // namespace

absl::Status Fail(Failure failure, std::string_view message) {
  const Row& row = *std::ranges::find(kTable, failure, &Row::failure);
  absl::Status status(row.code, {message.data(), message.size()});
  if (row.mark != nullptr) status.SetPayload(row.mark, {});
  return status;
}

Failure Classify(const absl::Status& status) {
  for (const Row& row : kTable) {
    if (row.code == status.code() && (row.mark == nullptr || status.GetPayload(row.mark))) return row.failure;
  }
  return Failure::kFunctionFailed;
}

bool MayPassElsewhere(Failure failure) {
  return failure == Failure::kNoSuchFunction || failure == Failure::kQueueFull || failure == Failure::kShuttingDown ||
         failure == Failure::kDeclined;
}

absl::Status ShuttingDown() { return Fail(Failure::kShuttingDown, "the server is shutting down"); }

absl::Status OverLimit(std::string_view what, size_t bytes, size_t limit, std::string_view setting) {
  return Fail(Failure::kOverLimit, absl::StrCat(std::string(what), " is ", bytes, " bytes, over the limit of ", limit,
                                                " (", std::string(setting), ")"));
}

absl::Status Presentable(absl::Status status) {
  const std::string_view message(status.message().data(), status.message().size());
  std::string head(Head(message));
  bool cut = head.size() < message.size();
  if (!trident::IsUtf8(head)) {
    const std::string escaped = absl::CHexEscape(head);
    head = Head(escaped);
    cut = cut || head.size() < escaped.size();
  } else if (!cut) {
    return status;
  }
  absl::Status shown(status.code(), cut ? head + "..." : head);
  status.ForEachPayload([&](absl::string_view mark, const absl::Cord& payload) { shown.SetPayload(mark, payload); });
  return shown;
}

}  // namespace drpc
