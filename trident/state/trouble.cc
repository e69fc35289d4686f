#include "trident/state/trouble.h"

#include "trident/text/message.h"

namespace trident {
namespace {

constexpr std::string_view kOutage = "the shared store is out of reach: ";
constexpr std::string_view kConflict = "the shared store has moved on: ";
constexpr std::string_view kInDoubt = "the shared store may or may not have the write: ";
constexpr std::string_view kDisk = "writing to disk failed, so state takes no more writes until a restart: ";

bool Says(const absl::Status& status, std::string_view words) {
  return std::string_view(status.message().data(), status.message().size()).find(words) != std::string_view::npos;
}

}  // namespace

Error Outage(std::string_view cause) { return {absl::StatusCode::kUnavailable, Cat(kOutage, cause)}; }
Error Conflict(std::string_view cause) { return {absl::StatusCode::kUnavailable, Cat(kConflict, cause)}; }
Error InDoubt(std::string_view cause) { return {absl::StatusCode::kUnknown, Cat(kInDoubt, cause)}; }

bool IsOutage(const absl::Status& status) { return absl::IsUnavailable(status) && Says(status, kOutage); }
bool IsConflict(const absl::Status& status) { return absl::IsUnavailable(status) && Says(status, kConflict); }
bool IsUnwritten(const absl::Status& status) { return IsOutage(status) || IsConflict(status); }

bool IsStoreTrouble(const absl::Status& status) {
  return IsUnwritten(status) || (absl::IsUnknown(status) && Says(status, kInDoubt));
}

Error OtherFormat(std::string_view what, std::string_view stored, std::string_view known) {
  return {absl::StatusCode::kFailedPrecondition, Cat(what, " has format ", stored, ", and this drpc knows only format ",
                                                     known, "; use the version of drpc that wrote it")};
}

absl::Status DiskFailure(std::string_view cause) { return absl::UnavailableError(Cat(kDisk, cause)); }
bool IsDiskFailure(const absl::Status& status) { return absl::IsUnavailable(status) && Says(status, kDisk); }

}  // namespace trident
