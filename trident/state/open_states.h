#pragma once

#include <utility>
#include <vector>

#include "trident/state/store.h"

namespace trident {

// States that are open for as long as this lasts.
class OpenStates {
 public:
  OpenStates(Store& store, std::vector<StateSpec> specs)
      : store_(store), specs_(std::move(specs)), slots_(store.Open(specs_)) {}
  OpenStates(const OpenStates&) = delete;
  ~OpenStates() { store_.Close(slots_); }

  const std::vector<StateSpec>& specs() const { return specs_; }
  Slot operator[](size_t state) const { return slots_[state]; }

 private:
  Store& store_;
  std::vector<StateSpec> specs_;
  std::vector<Slot> slots_;
};

}  // namespace trident
