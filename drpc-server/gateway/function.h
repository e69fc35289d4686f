// What the gateway calls.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "trident/call.h"

namespace drpc {

// Safe to share between threads.
class Function {
 public:
  virtual ~Function() = default;

  virtual bool writes_state() const { return false; }
  // Whether it writes any that other servers do not see.
  virtual bool writes_local_state() const { return writes_state(); }
  // Whether it is known that running a call twice does no harm.
  virtual bool repeatable() const { return false; }

  // Must not block or throw. `done` is due once the work has stopped: the gateway answers a late or cancelled call
  // itself, calls the returned function, and holds the call's place in the queue until then. The call has a deadline,
  // its text is valid UTF-8, and its dispatcher lasts until `done`.
  virtual trident::Cancel Start(trident::Call call, trident::Done done) = 0;
};

using Functions = std::map<std::string, std::shared_ptr<Function>, std::less<>>;

}  // namespace drpc
