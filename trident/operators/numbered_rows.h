#pragma once

#include "trident/data/rows.h"
#include "trident/operators/groups.h"

namespace trident {

// The rows of a lane that must wait for its turn to fold them. It numbers their keys meanwhile, in a table of its own
// that it keeps from morsel to morsel, so that its turn has only the new keys to look up.
class NumberedRows {
 public:
  // `in` has the types of the chunks, whose first `keys` columns are the keys.
  NumberedRows(Run& run, std::span<const Type> in, size_t keys);

  size_t size() const { return ids_.size(); }
  // Whether it has so many keys that a second copy of them costs more than it saves.
  bool outgrown() const;

  void Append(const Chunk& in);
  // Folds the rows into `groups`, which are the same each time, and drops them.
  void MoveInto(Groups& groups);

 private:
  Run& run_;
  const size_t arity_;
  Budget table_budget_;
  KeyTable table_;
  Keys scratch_;
  Buffer<uint32_t> groups_;  // Each key's group, as far as that is known.
  Buffer<uint32_t> ids_;     // Each row's key.
  Rows inputs_;
};

}  // namespace trident
