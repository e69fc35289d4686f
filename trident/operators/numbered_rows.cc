#include "trident/operators/numbered_rows.h"

#include <numeric>

#include "trident/operators/collect.h"

namespace trident {

NumberedRows::NumberedRows(Run& run, std::span<const Type> in, size_t keys)
    : run_(run),
      arity_(keys),
      table_(table_budget_),
      scratch_(run.budget(), run.options().collide_hashes),
      groups_(table_budget_),
      ids_(run.budget()),
      inputs_(in.subspan(keys), run.budget()) {
  table_budget_.Attach(run.budget());
}

bool NumberedRows::outgrown() const {
  constexpr size_t kMostBytes = size_t{32} << 20;
  return table_budget_.used() > std::min(kMostBytes, run_.options().max_memory_bytes / (32 * run_.options().threads));
}

void NumberedRows::Append(const Chunk& in) {
  table_.Insert(in.Fields(0, arity_), scratch_, ids_.Extend(in.rows));
  inputs_.Append(in.Fields(arity_));
}

void NumberedRows::MoveInto(Groups& groups) {
  while (groups_.size() < table_.size()) {
    const size_t first = groups_.size();
    const size_t count = std::min(run_.options().chunk_rows, table_.size() - first);
    const std::span keys(groups_.Extend(count), count);
    std::iota(keys.begin(), keys.end(), first);
    std::copy_n(groups.Locate(table_, keys), count, keys.begin());
  }
  for (uint32_t& id : ids_) id = groups_[id];
  ForEachSlice(run_, inputs_.view(), [&](const Chunk& inputs, size_t first) { groups.Fold(inputs, &ids_[first]); });
  ids_.clear();
  inputs_.Clear();
}

}  // namespace trident
