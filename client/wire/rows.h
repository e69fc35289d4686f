// Typed rows as a serialised drpc.v1.Rows.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "trident/table.h"

namespace drpc::wire {

// Gives up once the result is longer than `limit`, which the caller then sees from its size.
std::string EncodeRows(const trident::Table& table, size_t limit);

absl::StatusOr<trident::Table> DecodeRows(std::string_view encoded);

}  // namespace drpc::wire
