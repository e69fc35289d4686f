// The calls that one worker's functions make.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "drpc-server/workers/pool.h"

namespace drpc {

// For the thread that reads the worker's stream. As only that thread ends the worker's calls, a parent's dispatcher
// lasts while it is in use here.
class NestedCalls : public std::enable_shared_from_this<NestedCalls> {
 public:
  NestedCalls(std::shared_ptr<Pool> pool, std::shared_ptr<Member> member)
      : pool_(std::move(pool)), member_(std::move(member)) {}

  // Starts and cancels calls as `message` says, and cancels those whose parents it answers.
  void Receive(v1::FromWorker& message);
  void CancelAll();

 private:
  struct Running {
    uint64_t parent_id = 0;
    trident::Cancel cancel;
  };

  void Start(v1::NestedCall& request);
  void Cancel(uint64_t id);
  void Finish(uint64_t id, absl::StatusOr<trident::Reply>&& result);

  std::shared_ptr<Pool> pool_;
  std::shared_ptr<Member> member_;

  std::mutex mutex_;
  std::map<uint64_t, Running> running_;
  // Each is a parent's id and then a nested call's.
  std::set<std::pair<uint64_t, uint64_t>> by_parent_;
};

}  // namespace drpc
