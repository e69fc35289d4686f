// Which function has each name.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "absl/status/status.h"
#include "drpc-server/gateway/admission.h"
#include "drpc-server/gateway/function.h"
#include "drpc-server/gateway/turns.h"

namespace drpc {

class CallMeter;

// Safe to share between threads. No function is destroyed under its lock, as that runs users' code.
class Routes {
 public:
  // What the calls to one name hold, whichever version each began on.
  struct Usage {
    Admission::Share share;
    std::shared_ptr<Turns> turns;
    // Null if calls are not counted.
    std::shared_ptr<CallMeter> meter;
  };
  struct Target {
    std::shared_ptr<Function> function;
    std::shared_ptr<Usage> usage;
  };
  // The functions of one deployment at one moment. A call keeps the group that it began on, and its `call` steps look
  // there first.
  struct Group : std::enable_shared_from_this<Group> {
    // Empty for functions that are served from outside, which are held under a name in brackets or under none.
    std::string_view shown_deployment() const { return deployment.starts_with('(') ? std::string_view() : deployment; }

    std::string deployment;
    std::map<std::string, Target, std::less<>> targets;
  };
  struct Route {
    std::shared_ptr<Group> group;
    const Target* target = nullptr;
  };

  Route Resolve(Group* from, std::string_view name) const;
  // Sorted.
  std::vector<std::string> Names() const;

  // Holds the group's names against other deployments while `prepare` runs.
  absl::Status Install(const std::shared_ptr<Group>& group, const std::function<absl::Status()>& prepare);
  void Remove(const std::string& deployment);
  void SetFallback(const std::string& name, const std::shared_ptr<Group>& group);

 private:
  struct NameHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  using Table = std::unordered_map<std::string, Route, NameHash, std::equal_to<>>;

  // These two need `mutex_`.
  absl::Status CheckNamesAreFree(const Group& group) const;
  std::shared_ptr<Group> Unlink(const std::string& deployment);

  mutable std::shared_mutex mutex_;
  std::map<std::string, std::shared_ptr<Group>> deployments_;
  std::vector<const Group*> preparing_;
  Table deployed_;
  Table fallbacks_;
};

}  // namespace drpc
