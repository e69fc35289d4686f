#pragma once

#include <string_view>
#include <utility>

#include "trident/plan.h"

namespace trident {

// Serves `call` steps with a topology's own functions, or else with `others`, which may be null. Both must outlive it.
class OwnFirst final : public Dispatcher {
 public:
  OwnFirst(CompiledTopology& own, Dispatcher* others) : own_(own), others_(others) {}

  Cancel Dispatch(std::string_view function, Call call, Done done) override {
    if (others_ != nullptr && !own_.Find(function).ok())
      return others_->Dispatch(function, std::move(call), std::move(done));
    call.dispatcher = this;
    return own_.Dispatch(function, std::move(call), std::move(done));
  }

 private:
  CompiledTopology& own_;
  Dispatcher* others_;
};

}  // namespace trident
