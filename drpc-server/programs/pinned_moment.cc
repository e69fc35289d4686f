#include "drpc-server/programs/pinned_moment.h"

#include <string>
#include <vector>

#include "client/worker/state_wire.h"
#include "trident/error.h"
#include "trident/state/disk_format.h"
#include "trident/text.h"

namespace drpc {
namespace {

using trident::StateView;

constexpr size_t kPageBytes = size_t{256} << 10;
constexpr size_t kEntriesAtOnce = 256;
// Entries travel with their expiry, as the reader has a time of its own.
constexpr int64_t kBeforeAnyExpiry = 0;

}  // namespace

v1::StateAnswer PinnedMoment::Read(const v1::StateRead& read, trident::Slot slot, const trident::StateSpec& spec) {
  StateView view = *snapshot_->at(slot);
  if (view.layers.empty() && view.base == nullptr) {
    view.shape = spec.shape.value_or(trident::StateShape());
  } else if (spec.shape != view.shape) {
    throw trident::Error(absl::StatusCode::kFailedPrecondition,
                         "the state " + trident::Quote(spec.name) +
                             " got its fields after the program had started; deploy the program again");
  }
  return read.cursor() == 0 ? Get(view, read.keys()) : Scan(view, read);
}

v1::StateAnswer PinnedMoment::Get(const StateView& view, std::string_view items) {
  trident::Columns fields(std::vector(view.shape.key_fields, trident::Type::kAny), budget_);
  size_t rows = 0;
  for (; !items.empty(); ++rows) wire::TakeKey(items, fields);
  const trident::Chunk keys{fields.view(), rows};

  std::vector<const trident::Layer*> holders(rows);
  std::vector<uint32_t> ids(rows);
  std::vector<uint32_t> found(rows);
  trident::Keys scratch(budget_, collide_);
  for (const auto& layer : view.layers) {
    layer->keys().Find(keys, scratch, found.data());
    for (size_t row = 0; row < rows; ++row) {
      if (found[row] != trident::kNoRow) std::tie(holders[row], ids[row]) = std::pair(layer.get(), found[row]);
    }
  }

  std::vector<std::string> values(rows);
  std::vector<std::string> stored_keys;
  std::vector<size_t> stored_rows;
  for (size_t row = 0; row < rows; ++row) {
    if (const trident::Layer* layer = holders[row]) {
      const trident::Entry entry = layer->at(ids[row]);
      if (entry.present()) trident::disk::WriteEntry(entry, view.shape, layer->expiry(ids[row]), values[row]);
    } else if (view.base != nullptr) {
      trident::disk::WriteKey(view.id, trident::Tuple(keys.columns, row), stored_keys.emplace_back());
      stored_rows.push_back(row);
    }
  }
  if (!stored_keys.empty()) {
    view.base->Get(std::vector<std::string_view>(stored_keys.begin(), stored_keys.end()),
                   [&](size_t index, std::string_view value) { values[stored_rows[index]] = value; });
  }
  v1::StateAnswer answer;
  for (const std::string& value : values) wire::AddItem(value, *answer.mutable_items());
  return answer;
}

v1::StateAnswer PinnedMoment::Scan(const StateView& view, const v1::StateRead& read) {
  const auto place = cursors_.try_emplace({read.state(), read.cursor()}, budget_, collide_).first;
  trident::StateCursor& cursor = place->second;
  trident::Columns keys(std::vector(view.shape.key_fields, trident::Type::kAny), budget_);
  v1::StateAnswer answer;
  while (!cursor.done(view) && answer.items().size() < kPageBytes) {
    keys.Clear();
    const std::span<const trident::Entry> entries = cursor.Next(view, kEntriesAtOnce, kBeforeAnyExpiry, keys);
    const std::span<const trident::Column> columns = keys.view();
    for (size_t row = 0; row < entries.size(); ++row) {
      wire::AddEntry(read.state(), trident::Tuple(columns, row), entries[row], view.shape, cursor.expiries()[row],
                     *answer.mutable_items());
    }
  }
  answer.set_last(cursor.done(view));
  if (answer.last()) cursors_.erase(place);
  return answer;
}

}  // namespace drpc
