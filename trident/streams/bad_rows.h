// Finds the rows of a batch that make it fail.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "trident/data/rows.h"
#include "trident/source.h"
#include "trident/streams/record.h"

namespace trident {

// "votes.csv:12: the cause". A row that passes a skip limit is ABORTED.
absl::Status FailureOf(const BadRow& row, std::optional<uint64_t> skip_limit = {});

// Whether a failure can be a row's fault, rather than that of a disk, a service or a limit.
bool MayBeBadRow(const absl::Status& failure);

// A string if it is UTF-8.
ValueView TextOrBytes(std::string_view text);

// The fields of dead letters.
Schema DeadLetterSchema();
Table DeadLetters(std::span<const BadRow> rows, int64_t now);

// A batch in memory, whose rows can be tried in parts.
class HeldBatch {
 public:
  // Reads all of it. Throws Error.
  HeldBatch(SourceBatch& batch, const Schema& schema, size_t max_bytes);

  // With those that could not be read.
  size_t size() const { return rows_.size() + unread_.size(); }

  // Halves the rows until those that fail are alone. With `together`, each part is tried after the good rows before it,
  // which is slower but finds a row that is only bad beside another. Gives up once there are more than `most`.
  using Try = std::function<absl::Status(SourceBatch&)>;
  absl::StatusOr<Skips> Search(const Try& attempt, bool together, uint64_t most);

  std::unique_ptr<SourceBatch> Without(const Skips& skips);
  std::vector<BadRow> BadRows(const Skips& skips);

 private:
  std::unique_ptr<SourceBatch> Only(std::span<const uint32_t> rows);

  const Schema& schema_;
  std::vector<Type> types_;
  Budget budget_;
  Rows rows_;
  std::vector<BadRow> unread_;
};

}  // namespace trident
