// Trident's partitionPersist: writes each batch of a stream to a store of your own.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "trident/topology.h"

namespace trident {

// Steps to add with Stream::Apply.
using Assembly = std::function<Stream(const Stream&)>;

// `delivery` is the promise that `write` keeps, with the batch's `writer` and `id`; it cannot be kResumable. `write`
// gets the `in` fields of all of a batch's rows, in order, once every step has succeeded, and must have stored them
// when it returns. Only kOpaque gets batches of no rows, as it may have an earlier attempt to undo. The rows go on.
Assembly PartitionPersist(const std::string& name, Delivery delivery, Fields in,
                          std::function<void(const BatchInfo& batch, std::span<const Tuple> rows)> write);

// What a batch would do to a store.
struct StagedUpdate {
  std::vector<Row> new_values;
  // Called in place of `write` above, and not at all if the batch fails. The batch and its rows are still valid.
  std::function<void()> commit;
};

// The same, but the new values go on, as the fields `out`. `update` may read the store, and must not yet change it.
Assembly PartitionPersist(const std::string& name, Delivery delivery, Fields in,
                          std::function<StagedUpdate(const BatchInfo& batch, std::span<const Tuple> rows)> update,
                          Fields out);

}  // namespace trident
