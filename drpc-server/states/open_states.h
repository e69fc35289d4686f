// All the states of a store, as the admin works on them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "drpc/v1/admin.pb.h"
#include "trident/state/open_states.h"

namespace drpc {

// For one thread. It sees the moment at which it was made. Methods throw trident::Error.
class OpenStates {
 public:
  explicit OpenStates(std::shared_ptr<trident::Store> store);

  // Not the engine's own. It counts their entries.
  std::vector<v1::State> List(const std::string& deployment) const;

  // The index of one that users know.
  size_t Find(const std::string& name) const;
  const trident::StateSpec& spec(size_t state) const { return open_.specs()[state]; }
  const trident::StateView& view(size_t state) const { return *(*snapshot_)[open_[state]]; }
  bool collide_hashes() const { return store_->collide_hashes(); }
  // Epoch milliseconds.
  int64_t now() const { return now_; }

  // These take their turn among writers, and return once the change is on disk.
  void Write(size_t state, std::shared_ptr<trident::Layer> layer, bool replace);
  // With the positions and open windows of the streams that fed it, which must be stopped. An empty name is all.
  void Drop(const std::string& name);

 private:
  void ForgetFeeders(size_t state, trident::Commit& commit) const;
  // To the store of that state.
  void Apply(size_t state, const std::function<void(trident::Commit&)>& make);

  std::shared_ptr<trident::Store> store_;
  trident::OpenStates open_;
  std::shared_ptr<const trident::Snapshot> snapshot_;
  int64_t now_;
};

}  // namespace drpc
