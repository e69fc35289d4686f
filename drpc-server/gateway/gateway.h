// Where every door's calls meet: look-up, limits, admission and deadlines.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "absl/status/status.h"
#include "drpc-server/gateway/admission.h"
#include "drpc-server/gateway/function.h"
#include "drpc/limits.h"
#include "trident/call.h"
#include "trident/engine.h"

namespace drpc {

// Safe to share between threads. A call is answered by its deadline. Its text reply, or its error's message, is valid
// UTF-8: any other reply is marked as bytes. See failure.h for the errors.
class Gateway : public trident::Dispatcher {
 public:
  // The functions of one deployment at one moment. A call keeps the version that it began on, and its `call` steps look
  // there first.
  class Version;

  Gateway(trident::Engine& engine, const Limits& limits) : engine_(engine), limits_(limits), admission_(limits) {}
  ~Gateway() override { Drain(); }

  trident::Cancel Dispatch(std::string_view function, trident::Call call, trident::Done done) override;
  // As Dispatch, but refuses a function that writes state, and so do the call's `call` steps.
  trident::Cancel DispatchReadOnly(std::string_view function, trident::Call call, trident::Done done);

  // Makes `functions` the deployment's in one step, unless another deployment holds one of their names. Before that,
  // `prepare` runs, with the dispatcher that the new version's calls will have. An error changes nothing.
  absl::Status Install(const std::string& deployment, Functions functions,
                       const std::function<absl::Status(trident::Dispatcher&)>& prepare = nullptr);
  // Running calls go on to their end.
  absl::Status Remove(const std::string& deployment);

  // Null if there is none.
  std::shared_ptr<Function> Find(std::string_view function) const;

  // Refuses new calls from now on, and waits until the work of the others has stopped. Their answers may still be on
  // the way to their doors.
  void Drain() { admission_.Drain(); }

  // For a door that knows an argument's size before it has the bytes.
  absl::Status CheckArgsSize(size_t bytes) const;

  const Limits& limits() const { return limits_; }
  trident::Engine& engine() const { return engine_; }
  bool draining() const { return admission_.draining(); }
  size_t calls_under_way() const { return admission_.calls(); }

 private:
  class Scope;

  struct Route {
    std::shared_ptr<Version> version;
    Function* function = nullptr;
  };
  struct NameHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  // `from` is the version whose `call` step this is, if it is one.
  trident::Cancel Start(Version* from, bool read_only, std::string_view name, trident::Call&& call,
                        trident::Done&& done);
  Route Resolve(Version* from, std::string_view name) const;
  absl::Status NoSuchFunction(std::string_view name, bool nested) const;
  absl::Status Vet(const trident::Call& call, trident::Deadline now) const;

  // These two need `mutex_`.
  absl::Status CheckNamesAreFree(const Version& version) const;
  std::shared_ptr<Version> Unlink(const std::string& deployment);

  trident::Engine& engine_;
  Limits limits_;
  Admission admission_;

  mutable std::shared_mutex mutex_;
  std::map<std::string, std::shared_ptr<Version>> deployments_;
  std::unordered_map<std::string, Route, NameHash, std::equal_to<>> routes_;
};

}  // namespace drpc
