// One instance of a spout or a bolt. What it does is only noted; the cluster carries that out between rounds.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "trident/storm/trees.h"
#include "trident/storm/wiring.h"

namespace trident::storm {

struct Message {
  const Route& route;
  size_t task;
  Row values;
  // Only the cluster's thread uses these.
  std::vector<TreeId> trees;
};

// A message as one task has it.
struct Delivered {
  std::shared_ptr<const Message> message;
  // Whether it has been acked or failed. Only the cluster's thread uses it.
  bool settled = false;
};

struct Action {
  enum class Kind : uint8_t { kEmit, kAck, kFail };

  Kind kind;
  // The anchors, or the one tuple that is acked or failed.
  std::vector<std::shared_ptr<Delivered>> tuples;
  std::shared_ptr<Message> message;
  std::vector<size_t> receivers;
  // A spout's id for the message.
  Value id;
};

class Task {
 public:
  // All three outlive it. `source` is woken by what a bolt does outside Execute.
  Task(const Component& component, size_t number, const std::vector<Route>& routes, const SourceContext& source);

  const Component& component() const { return component_; }
  // `bolt "count", task 2`.
  std::string Title() const;

  // Each throws Error, which names the task. Close does nothing unless Open has succeeded.
  void Open();
  void Close();

  // For a spout. Poll returns how many tuples it emitted.
  size_t Poll();
  void Tell(const Value& id, bool acked);
  size_t pending() const { return pending_; }

  // For a bolt.
  void Receive(std::shared_ptr<const Message> message);
  void ReceiveTick(int64_t now);
  bool busy() const { return !inbox_.empty(); }
  void ExecuteAll();

  // Safe from any thread.
  void Emit(std::span<const Tuple> anchors, Row values, const To& to, Value id);
  void Settle(const Tuple& tuple, Action::Kind kind);
  std::vector<Action> TakeActions();

 private:
  // What this task remembers of one subscription to its streams.
  struct Link {
    const Subscription& to;
    Chooser choose;
    size_t turn;
    std::vector<uint64_t> sent;
  };
  struct Outlet {
    const Route& route;
    std::vector<Link> links;
  };

  static void Choose(Link& link, const Row& values, std::optional<size_t> direct, std::vector<size_t>& receivers);
  void Note(Action action, std::unique_lock<std::mutex>& lock);

  const Component& component_;
  const SourceContext& source_;
  const TaskContext context_;
  Collector collector_{*this};
  bool open_ = false;
  size_t pending_ = 0;
  std::vector<Tuple> inbox_;

  std::mutex mutex_;  // Guards these three.
  std::vector<Outlet> outlets_;
  std::vector<Action> actions_;
  // Whether the cluster is about to take the actions anyway.
  bool executing_ = false;

  // Last, so that threads which they stop as they are destroyed can still use all above.
  std::unique_ptr<Spout> spout_;
  std::unique_ptr<Bolt> bolt_;
};

}  // namespace trident::storm
