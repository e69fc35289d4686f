#include "drpc-server/program/storm_config.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "client/flags/setter.h"
#include "drpc-server/program/log.h"
#include "trident/text.h"

namespace drpc {
namespace {

using trident::yaml::Node;
using trident::yaml::NodePtr;

constexpr int kStormInvocationsPort = 3773;
constexpr int kStormWorkerThreads = 64;
constexpr int kLargestCount = 1'000'000'000;

void Set(const std::string& key, const Node& value, const flags::Setter& set) {
  if (const absl::Status status = set(value.text); !status.ok()) value.Fail(key + ": " + std::string(status.message()));
}

[[noreturn]] void FailToHonour(const std::string& key, const Node& value) {
  value.Fail(key + " may restrict access in a way that this server cannot; use --access-file and --tls-cert instead, " +
             "and take the key out");
}

bool MayRestrictAccess(const std::string& key) {
  constexpr std::array kWords = {"auth", "acl", "filter", "ssl", "tls", "transport", "users", "groups"};
  return std::ranges::any_of(kWords, [&](const char* word) { return key.find(word) != std::string::npos; });
}

}  // namespace

StormConfig::StormConfig(std::string path, Keys keys, ServerOptions& options)
    : path_(std::move(path)), unused_(std::move(keys)) {
  ReadPorts(options);
  ReadLimits(options.limits);
  ReadAccess();
  std::erase_if(unused_, [](const auto& entry) { return !entry.first.starts_with("drpc."); });
  for (const auto& [key, value] : unused_) {
    if (value->kind != Node::Kind::kNull && MayRestrictAccess(key)) FailToHonour(key, *value);
  }
}

NodePtr StormConfig::Take(const std::string& key) {
  const auto entry = unused_.extract(key);
  return entry.empty() || entry.mapped()->kind == Node::Kind::kNull ? nullptr : entry.mapped();
}

std::optional<int> StormConfig::TakeNumber(const std::string& key, int least, int most) {
  const NodePtr value = Take(key);
  if (value == nullptr) return std::nullopt;
  int number = 0;
  Set(key, *value, flags::IntoNumber(number, least, most));
  return number;
}

bool StormConfig::TakeBool(const std::string& key) {
  const NodePtr value = Take(key);
  if (value == nullptr) return false;
  // Storm reads YAML 1.1.
  const std::string word = absl::AsciiStrToLower(value->text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  value->Fail(key + ": " + trident::Quote(value->text) + " is neither true nor false");
}

std::string StormConfig::TakePlugin(const std::string& key, const std::vector<std::string>& allowed) {
  const NodePtr value = Take(key);
  if (value == nullptr) return "";
  std::string name = value->text.substr(value->text.rfind('.') + 1);
  const bool storms = value->text.starts_with("org.apache.storm.") || value->text.starts_with("backtype.storm.");
  if (!storms || std::ranges::find(allowed, name) == allowed.end()) FailToHonour(key, *value);
  return name;
}

void StormConfig::ReadPorts(ServerOptions& options) {
  // The key tells topologies to poll this server, and they need no other for Storm's own port.
  if (Take("drpc.servers") != nullptr) options.invocations_port = kStormInvocationsPort;
  for (const auto& [key, port] : {std::pair("drpc.port", &options.thrift_port),
                                  {"drpc.invocations.port", &options.invocations_port},
                                  {"drpc.http.port", &options.http_port}}) {
    if (unused_.contains(key)) *port = TakeNumber(key, -1, 65'535).value_or(-1);
  }
  const int https_port = TakeNumber("drpc.https.port", -1, 65'535).value_or(-1);
  https_ = https_port > 0;
  if (https_) options.http_port = https_port;
  client_certificates_ = TakeBool("drpc.https.need.client.auth") && https_;
  // This one lets in callers with no certificate too, so it restricts nobody.
  TakeBool("drpc.https.want.client.auth");
}

void StormConfig::ReadLimits(Limits& limits) {
  if (const auto seconds = TakeNumber("drpc.request.timeout.secs", 1, kLargestCount)) {
    limits.default_timeout = std::chrono::seconds(*seconds);
  }
  if (const auto bytes = TakeNumber("drpc.max_buffer_size", 1, INT32_MAX)) limits.max_args_bytes = *bytes;
  if (const auto queued = TakeNumber("drpc.queue.size", 1, kLargestCount)) {
    // Storm holds a call in each thread besides. One function may hold them all, and here three quarters of the queue.
    const size_t calls = *queued + TakeNumber("drpc.worker.threads", 1, kLargestCount).value_or(kStormWorkerThreads);
    limits.max_queued_calls = (calls + 2) / 3 * 4;
  }
}

void StormConfig::ReadAccess() {
  const std::vector<std::string> open_transports = {"SimpleTransportPlugin", "PlainSaslTransportPlugin"};
  const bool calls_set = !TakePlugin("drpc.thrift.transport", open_transports).empty();
  const bool invocations_set = !TakePlugin("drpc.invocations.thrift.transport", open_transports).empty();
  if (!calls_set || !invocations_set) TakePlugin("storm.thrift.transport", open_transports);
  TakePlugin("drpc.http.creds.plugin", {"DefaultHttpCredentialsPlugin"});

  const std::string authorizer = TakePlugin("drpc.authorizer", {"DRPCSimpleACLAuthorizer", "NoopAuthorizer"});
  const NodePtr named = Take("drpc.authorizer.acl.filename");
  strict_ = TakeBool("drpc.authorizer.acl.strict");
  const std::filesystem::path acl =
      std::filesystem::path(path_).parent_path() / (named != nullptr ? named->text : "drpc-auth-acl.yaml");
  // Storm needs the authorizer too. Lists that somebody wrote and named are applied without it, as the safer reading.
  std::error_code unknown;
  const bool meant = strict_ || (named != nullptr && (std::filesystem::exists(acl, unknown) || unknown));
  if (authorizer.empty() ? meant : authorizer != "NoopAuthorizer") acl_path_ = acl;
}

absl::Status StormConfig::Finish(ServerOptions& options) const {
  if (https_ && options.tls.certificate.empty()) {
    return absl::InvalidArgumentError(
        path_ + ": drpc.https.port needs --tls-cert and --tls-key, as PEM files; a Java " + "keystore is not read");
  }
  if (client_certificates_ && options.tls.client_ca.empty()) {
    return absl::InvalidArgumentError(path_ + ": drpc.https.need.client.auth needs --tls-client-ca, as a PEM file");
  }
  if (acl_path_) {
    if (absl::Status applied = ApplyStormAcl(*acl_path_, strict_, options.access); !applied.ok()) return applied;
    LogInfo("applied the access lists in " + *acl_path_);
  }
  std::string names;
  for (const auto& [key, value] : unused_) names += (names.empty() ? "" : ", ") + trident::Quote(key);
  if (!names.empty()) LogInfo(path_ + ": these keys are not used: " + names);
  return absl::OkStatus();
}

}  // namespace drpc
