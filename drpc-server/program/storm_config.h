// The keys of a storm.yaml, in the file that --config names.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "drpc/server.h"
#include "trident/topology_file/document.h"

namespace drpc {

class StormConfig {
 public:
  using Keys = std::map<std::string, trident::yaml::NodePtr>;

  StormConfig() = default;
  // Sets the options that `keys`, from the file at `path`, stand for. Throws FileError, also for a key that restricts
  // access in a way that this server cannot.
  StormConfig(std::string path, Keys keys, ServerOptions& options);

  // Once every other setting is in: narrows the access lists by Storm's, checks that TLS is as strict as the file asks,
  // and logs the drpc.* keys that had no effect.
  absl::Status Finish(ServerOptions& options) const;

 private:
  // Null if the key is missing or null. The key then counts as used.
  trident::yaml::NodePtr Take(const std::string& key);
  std::optional<int> TakeNumber(const std::string& key, int least, int most);
  bool TakeBool(const std::string& key);
  // Throws unless the key is unset, or names one of Storm's classes in `allowed`. Returns that, without its package.
  std::string TakePlugin(const std::string& key, const std::vector<std::string>& allowed);

  void ReadPorts(ServerOptions& options);
  void ReadLimits(Limits& limits);
  void ReadAccess();

  std::string path_;
  Keys unused_;
  bool https_ = false;
  bool client_certificates_ = false;
  std::optional<std::string> acl_path_;
  bool strict_ = false;
};

// Narrows `access` to what the ACL file of Storm's DRPCSimpleACLAuthorizer allows too. If `strict`, a function that it
// does not list is closed. Errors start with the path.
absl::Status ApplyStormAcl(const std::string& path, bool strict, AccessOptions& access);

}  // namespace drpc
