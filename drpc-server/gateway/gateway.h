// Where every door's calls meet: look-up, access, limits, admission and deadlines.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "client/wire/terms.h"
#include "drpc-server/gateway/access.h"
#include "drpc-server/gateway/admission.h"
#include "drpc-server/gateway/function.h"
#include "drpc-server/gateway/routes.h"
#include "drpc/limits.h"
#include "drpc/monitor.h"
#include "trident/call.h"
#include "trident/engine.h"

namespace drpc {

// Safe to share between threads. A call is answered by its deadline. Its text reply, or its error's message, is valid
// UTF-8: any other reply is marked as bytes. See failure.h for the errors.
class Gateway : public trident::Dispatcher {
 public:
  // A name that is served, or the empty one for calls of all others.
  struct Metered {
    std::string name;
    std::string deployment;
    size_t under_way = 0;
    std::shared_ptr<CallMeter> meter;
  };

  Gateway(trident::Engine& engine, const Limits& limits, Access access = Access(), MonitorOptions monitor = {});
  ~Gateway() override { Drain(); }

  // A door sets `call.caller` to what access() made of its caller.
  trident::Cancel Dispatch(std::string_view function, trident::Call call, trident::Done done) override;
  // For a client that balances and fails over. The call's duration, and its default timeout, count from `arrived`.
  trident::Cancel Dispatch(std::string_view function, trident::Call call, trident::Done done, wire::Terms terms,
                           trident::Deadline arrived);
  // As Dispatch, but refuses a function that writes state, and so do the call's `call` steps.
  trident::Cancel DispatchReadOnly(std::string_view function, trident::Call call, trident::Done done);

  // Makes `functions` the deployment's in one step, unless another deployment holds one of their names. Before that,
  // `prepare` runs, with the dispatcher that the new version's calls will have; if it succeeds, so does this. An error
  // changes nothing. Changes to one deployment must take turns.
  absl::Status Install(const std::string& deployment, const Functions& functions,
                       const std::function<absl::Status(trident::Dispatcher&)>& prepare = nullptr);
  // Running calls go on to their end.
  void Remove(const std::string& deployment) { routes_.Remove(deployment); }

  // `function` serves the name whenever no deployment holds it. Null withdraws it.
  void SetFallback(const std::string& name, std::shared_ptr<Function> function);

  // Null if there is none.
  std::shared_ptr<Function> Find(std::string_view function) const;

  // Refuses new calls from now on, and waits until the work of the others has stopped. Their answers may still be on
  // the way to their doors.
  void Drain() { admission_.Drain(); }

  // For a door that knows an argument's size before it has the bytes.
  absl::Status CheckArgsSize(size_t bytes) const;
  // Counts a call that fails before it is admitted, and gives `why` its request id.
  absl::Status Refuse(std::string_view function, const trident::Call& call, absl::Status why) const;

  // By name. None if calls are not counted.
  std::vector<Metered> meters() const;
  const MonitorOptions& monitor() const { return monitor_; }

  const Access& access() const { return access_; }
  const Limits& limits() const { return limits_; }
  trident::Engine& engine() const { return engine_; }
  bool draining() const { return admission_.draining(); }
  size_t calls_under_way() const { return admission_.calls(); }

 private:
  class Scope;
  class Version;

  // The states that a call and its `call` steps may write.
  enum class Writes : uint8_t { kAny, kShared, kNone };

  std::shared_ptr<Version> MakeVersion(const std::string& deployment, const Functions& functions);
  // `from` is the version whose `call` step this is, if it is one.
  trident::Cancel Start(Version* from, Writes writes, std::string_view name, trident::Call&& call, trident::Done&& done,
                        trident::Deadline arrived = trident::Clock::now(), bool repeat = false);
  static absl::Status CheckTerms(const Function& function, std::string_view name, Writes writes, bool repeat);
  std::shared_ptr<CallMeter> NewMeter(const std::string& name) const;
  absl::Status NoSuchFunction(std::string_view name, std::string_view caller, bool nested) const;
  absl::Status Vet(const trident::Call& call) const;

  trident::Engine& engine_;
  Limits limits_;
  Access access_;
  Admission admission_;
  Routes routes_;
  MonitorOptions monitor_;
  std::shared_ptr<CallMeter> unknown_names_;
};

}  // namespace drpc
