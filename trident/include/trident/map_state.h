// Trident's map states: aggregates that are kept in a key-value store of your own, which needs no transactions.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "trident/partition_persist.h"

namespace trident {

// A key is the list of a group's fields, and its entry is a map whose "value" is the aggregate; the rest of it tells
// which batch wrote it. An opaque state also keeps the keys of its latest batch, under the string "latest batch".
// ToBytes and FromBytes in codec.h suit a store of bytes.
//
// Calls may get while a batch puts, so it must be safe to share between threads. It may block, and fails by throwing:
// that is UNAVAILABLE, for which no row is skipped, unless it is an Error.
class BackingMap {
 public:
  virtual ~BackingMap() = default;

  // An entry for each key, in order: what was last put, or null.
  virtual std::vector<Value> MultiGet(std::span<const Value> keys) = 0;
  // They must last once it returns. A failure may leave some of the entries written, but never a part of one.
  virtual void MultiPut(std::span<const Value> keys, std::span<const Value> entries) = 0;
};

struct MapState {
  std::string name;
  std::shared_ptr<BackingMap> map;
  Delivery delivery;
};

// Passes over the keys that a repeated batch has already written. Exact with Replays::kIdentical.
MapState TransactionalMap(std::string name, std::shared_ptr<BackingMap> map);
// Undoes what a repeated batch has written, and applies it anew. Exact with Replays::kOpaque too.
MapState OpaqueMap(std::string name, std::shared_ptr<BackingMap> map);
// Applies a repeated batch twice.
MapState NonTransactionalMap(std::string name, std::shared_ptr<BackingMap> map);

// Groups by `keys`, which may be none, and goes on from each group's stored value. The keys and the new value, `out`,
// go on. The map is written as the batch commits. Only one step, of a stream or a job, may write a map.
Assembly PersistentAggregate(MapState state, Fields keys, Fields in, Aggregator aggregator, Fields out);

// For Stream::StateQuery: the value under the `in` fields, or null. It may see a batch that is half written.
StaticState MapGet(MapState state);

}  // namespace trident
