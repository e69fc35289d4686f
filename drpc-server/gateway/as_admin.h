#pragma once

#include <string_view>
#include <utility>

#include "drpc-server/gateway/access.h"
#include "trident/call.h"

namespace drpc {

// What a deployment runs by itself was set going by the admin.
class AsAdmin final : public trident::Dispatcher {
 public:
  explicit AsAdmin(trident::Dispatcher& dispatcher) : dispatcher_(dispatcher) {}

  trident::Cancel Dispatch(std::string_view function, trident::Call call, trident::Done done) override {
    call.caller = kAdmin;
    return dispatcher_.Dispatch(function, std::move(call), std::move(done));
  }

 private:
  trident::Dispatcher& dispatcher_;
};

}  // namespace drpc
