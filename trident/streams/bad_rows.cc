#include "trident/streams/bad_rows.h"

#include <algorithm>
#include <numeric>

#include "trident/text/message.h"

namespace trident {
namespace {

std::vector<Type> TypesOf(const Schema& schema) {
  std::vector<Type> types(schema.size());
  std::ranges::transform(schema, types.begin(), &Field::type);
  return types;
}

}  // namespace

ValueView TextOrBytes(std::string_view text) { return IsUtf8(text) ? ValueView(text) : Bytes{text}; }

absl::Status FailureOf(const BadRow& row, std::optional<uint64_t> skip_limit) {
  const std::string message = Cat(row.place, row.place.empty() ? "" : ": ", row.cause);
  return skip_limit ? absl::AbortedError(Cat(message, " (over the skip limit of ", *skip_limit, ")"))
                    : absl::InvalidArgumentError(message);
}

bool MayBeBadRow(const absl::Status& failure) {
  return absl::IsInvalidArgument(failure) || absl::IsOutOfRange(failure) || absl::IsAlreadyExists(failure);
}

Schema DeadLetterSchema() { return {{"time", Type::kInt}, {"place"}, {"row"}, {"cause"}}; }

Table DeadLetters(std::span<const BadRow> rows, int64_t now) {
  TableBuilder table(DeadLetterSchema());
  for (const BadRow& row : rows) {
    table.Add({now, row.place.empty() ? ValueView() : TextOrBytes(row.place), row.row, TextOrBytes(row.cause)});
  }
  return std::move(table).Finish();
}

HeldBatch::HeldBatch(SourceBatch& batch, const Schema& schema, size_t max_bytes)
    : schema_(schema), types_(TypesOf(schema)), budget_(max_bytes), rows_(types_, budget_) {
  const std::atomic<bool> never_stopped = false;
  const std::vector<bool> all(schema.size(), true);
  Output out(types_, budget_, never_stopped);
  batch.Rewind();
  while (const size_t morsels = batch.NextMorsels()) {
    for (size_t morsel = 0; morsel < morsels; ++morsel) {
      out.Clear();
      std::vector<BadRow> bad;
      const Chunk rows = batch.Read({morsel, out, all, bad});
      if (rows.rows != 0) rows_.Append({rows.columns, rows.rows, false});
      unread_.insert(unread_.end(), bad.begin(), bad.end());
    }
  }
  CheckRowCount(rows_.size());
}

std::unique_ptr<SourceBatch> HeldBatch::Only(std::span<const uint32_t> rows) {
  const auto picked = std::make_shared<Rows>(types_, budget_);
  picked->Append(rows_.view(true), rows);
  const Chunk chunk = picked->view();
  return BatchOf(Table(schema_, {chunk.columns.begin(), chunk.columns.end()}, chunk.rows, picked), "");
}

absl::StatusOr<Skips> HeldBatch::Search(const Try& attempt, bool together, uint64_t most) {
  std::vector<uint32_t> good;
  // A step that fails with no rows is no row's fault.
  if (absl::Status empty = attempt(*Only(good)); !empty.ok()) return empty;
  Skips skips;
  std::vector<std::pair<uint32_t, uint32_t>> parts = {{0, rows_.size()}};
  while (!parts.empty() && skips.size() + unread_.size() <= most) {
    const auto [first, end] = parts.back();
    parts.pop_back();
    const size_t before = together ? good.size() : 0;
    good.resize(before + end - first);
    std::iota(good.begin() + before, good.end(), first);
    absl::Status outcome = attempt(*Only(good));
    if (outcome.ok()) continue;
    if (!MayBeBadRow(outcome)) return outcome;
    good.resize(before);
    if (end - first > 1) {
      parts.insert(parts.end(), {{std::midpoint(first, end), end}, {first, std::midpoint(first, end)}});
    } else if (end > first) {
      skips[first] = std::string(outcome.message());
    }
  }
  return skips;
}

std::unique_ptr<SourceBatch> HeldBatch::Without(const Skips& skips) {
  std::vector<uint32_t> good(rows_.size());
  std::iota(good.begin(), good.end(), 0);
  std::erase_if(good, [&](uint32_t row) { return skips.contains(row); });
  return Only(good);
}

std::vector<BadRow> HeldBatch::BadRows(const Skips& skips) {
  std::vector<BadRow> bad = unread_;
  const Chunk rows = rows_.view();
  for (const auto& [row, cause] : skips) {
    std::vector<ValueView> fields;
    for (size_t field = 0; field < schema_.size() && row < rows.rows; ++field)
      fields.insert(fields.end(), {schema_[field].name, rows[field][row]});
    bad.push_back({"", ValueView::Map(fields), cause});
  }
  return bad;
}

}  // namespace trident
