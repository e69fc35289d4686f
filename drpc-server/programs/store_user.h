// What one process holds of its deployment's store.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "client/worker/exchange.h"
#include "drpc-server/programs/pinned_moment.h"
#include "trident/state/store.h"

namespace drpc {

// For the thread that reads the process's stream. So a commit is applied, if at all, before its keys are given up.
class StoreUser {
 public:
  StoreUser(std::shared_ptr<trident::Store> store, std::shared_ptr<wire::Exchange> process)
      : store_(std::move(store)), process_(std::move(process)) {}
  StoreUser(const StoreUser&) = delete;
  StoreUser& operator=(const StoreUser&) = delete;
  // Gives up its turns, claims, moments and states.
  ~StoreUser();

  // As a wire::Exchange::Handler.
  void Handle(const v1::StateNote& note);

 private:
  v1::StateAnswer Open(const v1::StateOpen& open);
  v1::StateAnswer Read(const v1::StateRead& read);
  v1::StateAnswer Claim(const v1::StateClaim& claim);
  void Lock(uint64_t id, const v1::StateLock& lock);
  void Unlock(uint64_t id);
  v1::StateAnswer Apply(const v1::StateCommit& sent);

  const std::shared_ptr<trident::Store> store_;
  const std::shared_ptr<wire::Exchange> process_;
  // By the process's numbers for them.
  std::vector<trident::StateSpec> specs_;
  std::vector<trident::Slot> slots_;
  std::map<uint64_t, PinnedMoment> moments_;
  std::map<uint64_t, trident::KeyLocks::Request> turns_;
  std::set<std::pair<trident::Slot, std::string>> claims_;
};

}  // namespace drpc
