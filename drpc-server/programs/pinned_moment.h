// One moment of a deployment's store, kept for a process that reads it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include "drpc/v1/worker_state.pb.h"
#include "trident/state/store.h"

namespace drpc {

// For one thread.
class PinnedMoment {
 public:
  PinnedMoment(std::shared_ptr<const trident::Snapshot> snapshot, bool collide)
      : snapshot_(std::move(snapshot)), collide_(collide) {}

  // `spec` is what the process takes the state in `slot` to be. Throws trident::Error.
  v1::StateAnswer Read(const v1::StateRead& read, trident::Slot slot, const trident::StateSpec& spec);

 private:
  v1::StateAnswer Get(const trident::StateView& view, std::string_view items);
  v1::StateAnswer Scan(const trident::StateView& view, const v1::StateRead& read);

  const std::shared_ptr<const trident::Snapshot> snapshot_;
  const bool collide_;
  trident::Budget budget_;
  // By state and id.
  std::map<std::pair<uint32_t, uint64_t>, trident::StateCursor> cursors_;
};

}  // namespace drpc
