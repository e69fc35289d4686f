#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "client/wire/rows.h"
#include "drpc-server/gateway/failure.h"

namespace drpc {

// A serialised drpc.v1.Rows, unless that would pass the limit.
inline absl::StatusOr<std::string> EncodeReplyRows(const trident::Table& table, size_t max_reply_bytes) {
  std::string rows = wire::EncodeRows(table, max_reply_bytes);
  if (rows.size() <= max_reply_bytes) return rows;
  return OverLimit("the start of the reply", rows.size(), max_reply_bytes, "max-reply-bytes");
}

}  // namespace drpc
