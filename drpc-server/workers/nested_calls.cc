#include "drpc-server/workers/nested_calls.h"

#include <algorithm>
#include <chrono>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/wire/deadlines.h"
#include "client/worker/protocol.h"
#include "trident/execution/lineage.h"

namespace drpc {
namespace {

// The lineage of the calls that `parent` makes, which count toward the same limits as a plan's `call` steps.
absl::StatusOr<std::shared_ptr<const trident::Lineage>> Descend(const PoolCall& parent,
                                                                const trident::EngineOptions& limits) {
  if (parent.lineage_of_calls == nullptr) {
    trident::Lineage lineage = parent.nested() ? *parent.call.lineage : trident::Lineage();
    ++lineage.depth;
    if (lineage.tree == nullptr) lineage.tree = std::make_shared<trident::CallTree>(limits.max_memory_bytes);
    parent.lineage_of_calls = std::make_shared<const trident::Lineage>(std::move(lineage));
  }
  trident::CallTree& tree = *parent.lineage_of_calls->tree;
  if (!tree.exploded && parent.lineage_of_calls->depth <= limits.max_call_depth &&
      tree.under_way < limits.max_nested_calls) {
    return parent.lineage_of_calls;
  }
  tree.exploded = true;
  return absl::ResourceExhaustedError(absl::StrCat("calls nest deeper than the limit of ", limits.max_call_depth,
                                                   ", or one has led to more than ", limits.max_nested_calls,
                                                   " at once; do functions call each other in a cycle?"));
}

}  // namespace

void NestedCalls::Receive(v1::FromWorker& message) {
  for (v1::NestedCall& request : *message.mutable_nested_calls()) Start(request);
  std::vector<uint64_t> unwanted(message.cancel_nested_ids().begin(), message.cancel_nested_ids().end());
  {
    const std::lock_guard lock(mutex_);
    for (const v1::WorkerReply& reply : message.replies()) {
      auto child = by_parent_.lower_bound({reply.id(), 0});
      for (; child != by_parent_.end() && child->first == reply.id(); ++child) unwanted.push_back(child->second);
    }
  }
  for (const uint64_t id : unwanted) Cancel(id);
}

void NestedCalls::Start(v1::NestedCall& request) {
  const uint64_t id = request.id();
  {
    const std::lock_guard lock(mutex_);
    if (!running_.emplace(id, Running{.parent_id = request.parent_id()}).second) return;
    by_parent_.emplace(request.parent_id(), id);
  }
  const std::shared_ptr<const PoolCall> parent = pool_->Find(*member_, request.parent_id());
  if (parent == nullptr) return Finish(id, absl::CancelledError("the call that made this one has ended"));
  const auto lineage = Descend(*parent, pool_->engine().options());
  if (!lineage.ok()) return Finish(id, lineage.status());

  trident::Call call{.args = std::move(*request.mutable_args()),
                     .bytes = request.binary(),
                     .typed_rows = request.typed_rows(),
                     .deadline = parent->call.deadline,
                     .caller = parent->call.caller,
                     .lineage = *lineage,
                     .trace = parent->call.trace};
  const trident::Deadline now = trident::Clock::now();
  if (request.timeout_us() != 0 && request.timeout_us() < wire::TimeoutUs(call.deadline, now)) {
    call.deadline = now + std::chrono::microseconds(request.timeout_us());
  }
  ++(*lineage)->tree->under_way;
  trident::Cancel cancel = parent->call.dispatcher->Dispatch(
      request.function(), std::move(call),
      [self = shared_from_this(), id, tree = (*lineage)->tree](absl::StatusOr<trident::Reply>&& result) {
        --tree->under_way;
        self->Finish(id, std::move(result));
      });
  const std::lock_guard lock(mutex_);
  if (const auto found = running_.find(id); found != running_.end()) found->second.cancel = std::move(cancel);
}

void NestedCalls::Cancel(uint64_t id) {
  std::unique_lock lock(mutex_);
  const auto found = running_.find(id);
  if (found == running_.end()) return;
  trident::Cancel cancel = std::exchange(found->second.cancel, nullptr);
  lock.unlock();
  if (cancel) cancel(absl::CancelledError("the worker no longer waits for the call"));
}

void NestedCalls::CancelAll() {
  std::unique_lock lock(mutex_);
  const auto children = by_parent_;
  lock.unlock();
  for (const auto& child : children) Cancel(child.second);
}

void NestedCalls::Finish(uint64_t id, absl::StatusOr<trident::Reply>&& result) {
  {
    const std::lock_guard lock(mutex_);
    by_parent_.erase({running_.extract(id).mapped().parent_id, id});
  }
  v1::WorkerReply reply;
  wire::ToWorkerReply(id, std::move(result), pool_->engine().options().max_reply_bytes, reply);
  pool_->SendNestedReply(*member_, std::move(reply));
}

}  // namespace drpc
