// The source of a push stream. Rows wait in memory, and are acknowledged when their batch has committed.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "trident/source.h"

namespace trident {

// Safe to share between threads.
class PushQueue {
 public:
  using Done = std::function<void(absl::Status)>;
  // For each id: true if its rows have been committed, false while another server is committing them, and else null.
  using Seen = std::function<std::vector<Value>(std::span<const std::string> ids)>;

  explicit PushQueue(const Schema& schema) : schema_(schema) {}

  void Add(Table rows, std::string id, Done done);
  // From now on refuses pushes with `why`, or with OK takes them.
  void Refuse(absl::Status why);
  // Refuses those that are waiting too.
  void Flush();
  bool empty() const;

  std::unique_ptr<StreamSource> Open(Seen seen);
  // Those that the batch brings; none unless it is one of pushes.
  static std::vector<std::string> IdsOf(const SourceBatch* batch);

 private:
  class Reader;
  struct Push {
    Table rows;
    std::string id;
    Done done;
    size_t bytes;
    uint64_t number;
  };

  // Answers them, unless a shared store has failed and they are safe to repeat: then they wait again, in order.
  void End(std::vector<Push>& pushes, const absl::Status& outcome);

  const Schema& schema_;
  mutable std::mutex mutex_;  // Guards all below.
  std::deque<Push> pushes_;
  size_t rows_ = 0;
  size_t bytes_ = 0;
  uint64_t added_ = 0;
  absl::Status refusal_;
};

}  // namespace trident
