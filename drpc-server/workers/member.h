// A pool's records: of its calls, its functions and its workers. The pool's lock guards all that changes in them.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "drpc/v1/worker.pb.h"
#include "trident/call.h"

namespace drpc {

struct CallQueue;
struct Member;
struct Seat;

struct PoolCall {
  using List = std::list<std::shared_ptr<PoolCall>>;

  bool nested() const { return call.lineage != nullptr; }

  // Never changes, so that it can be read without the lock.
  trident::Call call;
  // Made, by the thread that reads its worker's stream, when it first calls another function.
  mutable std::shared_ptr<const trident::Lineage> lineage_of_calls;
  CallQueue* queue = nullptr;
  // Empty once the call has ended.
  trident::Done done;

  // Either it waits in a list, or it has a seat and an id.
  List* list = nullptr;
  List::iterator position;
  Seat* seat = nullptr;
  uint64_t id = 0;

  bool cancelled = false;
  // How many workers have died with it, and how many have given it back.
  uint8_t deaths = 0;
  uint8_t returns = 0;
};

// One function.
struct CallQueue {
  std::string name;
  std::atomic<bool> writes_state = false;
  // These two hold only if each of its workers has said so.
  std::atomic<bool> shared_state = false;
  std::atomic<bool> repeatable = false;
  std::vector<Seat*> seats;

  PoolCall::List waiting;
  // These wait only for a worker, and not for room.
  PoolCall::List nested;
  // These were running when a worker died, and any of them may have killed it.
  PoolCall::List suspects;
  // For how many ticks no worker has served it.
  uint64_t vacant_ticks = 0;
};

// One function of one worker.
struct Seat {
  Member* member = nullptr;
  std::shared_ptr<CallQueue> queue;
  uint32_t index = 0;
  size_t max_calls = 0;
  bool repeatable = false;
  size_t calls = 0;
};

// One attached worker.
struct Member {
  enum class State : uint8_t { kServing, kDraining, kDrained, kStuck };

  // These are set before it joins.
  v1::WorkerHello hello;
  std::string name;
  // Set if it runs on this machine.
  uint32_t pid = 0;
  // Whether it belongs to a deployment, and so may have streams.
  bool deployed = false;
  // Ends its stream, and tells of a change to `state` or `gone`. Both are called under the lock.
  std::function<void()> disconnect;
  std::function<void()> on_change = [] {};

  // These may be read without the lock.
  std::atomic<State> state = State::kServing;
  std::atomic<bool> gone = false;
  std::atomic<bool> was_called = false;
  std::atomic<bool> has_answered = false;

  std::vector<Seat> seats;
  uint64_t last_id = 0;
  // Its unanswered calls. Those with an id over `last_sent_id` are still in `unsent`.
  absl::flat_hash_map<uint64_t, std::shared_ptr<PoolCall>> calls;
  uint64_t last_sent_id = 0;

  std::vector<uint64_t> unsent;
  std::vector<uint64_t> unsent_cancels;
  std::list<v1::WorkerReply> unsent_replies;
  State announced = State::kServing;
  std::condition_variable has_news;

  // The tick at which each cancelled call was cancelled, plus those for which it has been excused since.
  std::map<uint64_t, uint64_t> cancelled_at;
  // For how many ticks it has sent nothing, and for how many of them it has also been idle.
  uint64_t silent_ticks = 0;
  uint64_t idle_ticks = 0;
  std::chrono::nanoseconds processor_time{};
};

}  // namespace drpc
