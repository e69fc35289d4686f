// What whoever runs a server or a client writes: files of settings, and addresses.
#include "drpc-server/program/settings.h"

#include <fstream>

#include "client/wire/endpoint.h"
#include "drpc-server/program/access_file.h"
#include "tests/fuzz/parsers.h"
#include "tests/temp_folder.h"
#include "trident/connectors/redis/url.h"

namespace drpc::fuzz {
namespace {

// Settings name other files. Without a slash or an escape, they can name only those of this folder.
template <absl::Status (*kRead)(const std::string& path, ServerOptions& options)>
bool ReadAsFile(std::string_view input) {
  if (input.find_first_of("/\\") != std::string_view::npos) return false;
  static const TempFolder kFolder;
  std::ofstream(kFolder.path() / "web.token") << "the-token-of-the-web-site";
  const std::string path = kFolder.path() / "settings.yaml";
  std::ofstream(path) << input;
  ServerOptions options;
  return Accepted(kRead(path, options));
}

absl::Status Config(const std::string& path, ServerOptions& options) {
  const absl::StatusOr<StormConfig> storm = ReadConfig(path, options);
  return storm.ok() ? storm->Finish(options) : storm.status();
}

absl::Status Access(const std::string& path, ServerOptions& options) { return ReadAccessFile(path, options.access); }

absl::Status Acl(const std::string& path, ServerOptions& options) { return ApplyStormAcl(path, true, options.access); }

bool ReadRedisUrl(std::string_view input) {
  const trident::redis::Address address = trident::redis::ParseUrl(input);
  Require(!address.host.empty() && address.host.find('@') == std::string::npos, "a host that is none: " + address.host);
  return true;
}

// It looks up no name, and connects to nothing.
bool ReadServers(std::string_view input) { return Accepted(wire::ParseEndpoints(input, {}).status()); }

}  // namespace

std::vector<Parser> ParsersOfSettings() {
  return {
      {"config",
       ReadAsFile<Config>,
       {"grpc-port: 4000\nmax-args-bytes: 8MiB\ntimeout: 1m\nmetrics: true\ntoken-file: web.token\ndeploy: [a, b]",
        "drpc.port: 3772\ndrpc.queue.size: 128\ndrpc.worker.threads: 64\ndrpc.request.timeout.secs: 600"}},
      {"access",
       ReadAsFile<Access>,
       {"tokens: {web: web.token}\nfunctions:\n  f: {call: [web], serve: [], max_concurrent_calls: 8}\n  '*': {call: "
        "[]}"}},
      {"acl", ReadAsFile<Acl>, {"drpc.authorizer.acl:\n  f:\n    client.users: [ann, bo]\n    invocation.user: cy"}},
      {"redis", ReadRedisUrl, {"redis://user:p%40ss@cache.example:6380/2", "redis://[::1]"}},
      {"servers", ReadServers, {"localhost:3770,[::1]:3771,127.0.0.1:1"}},
  };
}

}  // namespace drpc::fuzz
