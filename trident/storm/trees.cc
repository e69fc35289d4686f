#include "trident/storm/trees.h"

namespace trident::storm {

TreeId Trees::Plant(size_t task, Value id, int64_t now) {
  open_.emplace_hint(open_.end(), ++planted_, Tree{task, std::move(id), now + options_.message_timeout.count()});
  return planted_;
}

void Trees::Grow(TreeId tree, size_t tuples) {
  if (const auto found = open_.find(tree); found != open_.end()) found->second.unacked += tuples;
}

void Trees::Ack(TreeId tree) {
  const auto found = open_.find(tree);
  if (found == open_.end() || --found->second.unacked != 0) return;
  complete_.emplace_back(std::move(found->second)).batches = batches_ + 1;
  open_.erase(found);
}

void Trees::Fail(TreeId tree, int64_t now) {
  if (auto found = open_.extract(tree)) {
    failed_.emplace_back(std::move(found.mapped())).due = now + options_.fail_delay.count();
  }
}

void Trees::FailExpired(int64_t now) {
  while (!open_.empty() && open_.begin()->second.due <= now) {
    Fail(open_.begin()->first, open_.begin()->second.due);
  }
}

void Trees::EndBatch() { ++batches_; }

void Trees::TellSettled(uint64_t committed, int64_t now) {
  while (!complete_.empty() && complete_.front().batches <= committed) TellFirst(complete_, true);
  while (!failed_.empty() && failed_.front().due <= now) TellFirst(failed_, false);
}

void Trees::FailAll() {
  while (!open_.empty()) Fail(open_.begin()->first, 0);
  while (!complete_.empty()) TellFirst(complete_, false);
  while (!failed_.empty()) TellFirst(failed_, false);
}

void Trees::TellFirst(std::deque<Tree>& trees, bool acked) {
  const Tree tree = std::move(trees.front());
  trees.pop_front();
  tell_(tree.task, tree.id, acked);
}

}  // namespace trident::storm
