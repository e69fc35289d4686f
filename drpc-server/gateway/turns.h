// A cap on the calls of one function that run at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

#include "drpc-server/gateway/function.h"
#include "trident/engine.h"

namespace drpc {

// Calls over the cap wait in the order of their arrival. Every version of a function shares one. Safe to share between
// threads.
class Turns : public std::enable_shared_from_this<Turns> {
 public:
  Turns(trident::Engine& engine, size_t cap) : engine_(engine), free_(cap) {}

  // `function`, with its calls held to the cap.
  std::shared_ptr<Function> Apply(std::shared_ptr<Function> function);

 private:
  class Capped;
  struct Waiter;

  trident::Cancel Start(Function& function, trident::Call call, trident::Done done);
  void Begin(const std::shared_ptr<Waiter>& waiter);
  void Cancel(Waiter& waiter, const absl::Status& why);
  void PassTurn();

  trident::Engine& engine_;
  std::mutex mutex_;
  size_t free_;
  uint64_t last_ticket_ = 0;
  std::map<uint64_t, std::shared_ptr<Waiter>> waiting_;
};

}  // namespace drpc
