#include "client/command/server_flags.h"

#include "client/files/yaml_file.h"
#include "client/wire/defaults.h"
#include "client/wire/host_port.h"

namespace drpc::command {
namespace {

// The hosts of a storm.yaml's drpc.servers, each with the file's grpc-port.
std::string ServersIn(const trident::yaml::Node& config) {
  const trident::yaml::Node* port = files::FindEntry(config, "grpc-port");
  const trident::yaml::Node* hosts = files::FindEntry(config, "drpc.servers");
  int number = 3770;
  if (port != nullptr && !flags::IntoNumber(number, 1, 65'535)(port->text).ok())
    port->Fail("grpc-port is not a fixed port");
  std::string servers;
  for (const std::string& host : files::TextsOf(hosts != nullptr ? *hosts : trident::yaml::Node(), "a host")) {
    servers += (servers.empty() ? "" : ",") + JoinHostPort(host, number);
  }
  if (servers.empty()) config.Fail("drpc.servers names no host");
  return servers;
}

}  // namespace

void ServerFlags::AddTo(flags::Command& command) {
  command.Option("--server", "HOST:PORT[,...]", "By default $DRPC_SERVER, or else 127.0.0.1:3770",
                 flags::Into(servers_));
  command.Option("--config", "FILE", "A storm.yaml, whose drpc.servers are the servers",
                 [this](const std::string& path) {
                   return files::ReadYaml(
                       path, [this](const trident::yaml::Node& root) { configured_servers_ = ServersIn(root); });
                 });
  command.Option("--token-file", "FILE", "By default $DRPC_TOKEN or, on loopback, the default data folder's token",
                 flags::IntoToken(credentials_.token));
  command.Flag("--plaintext-token", "Lets the token go to another machine without TLS", credentials_.plaintext_token);
  command.Flag("--tls", "Uses TLS, trusting the system's authorities", credentials_.tls);
  command.Option("--tls-ca", "FILE", "Uses TLS, trusting this authority [$DRPC_TLS_CA]", flags::Into(credentials_.ca));
  command.Option("--tls-cert", "FILE", "Your certificate [$DRPC_TLS_CERT]", flags::Into(credentials_.certificate));
  command.Option("--tls-key", "FILE", "Its key [$DRPC_TLS_KEY]", flags::Into(credentials_.key));
}

std::string ServerFlags::servers() const {
  return servers_.value_or(configured_servers_.value_or(wire::DefaultServers()));
}

absl::StatusOr<Credentials> ServerFlags::credentials() const {
  Credentials credentials = wire::WithDefaults(credentials_, servers());
  if (absl::Status valid = CheckServers(servers(), credentials); !valid.ok()) return valid;
  return credentials;
}

absl::StatusOr<std::unique_ptr<Client>> ServerFlags::MakeClient() const {
  const absl::StatusOr<Credentials> given = credentials();
  if (!given.ok()) return given.status();
  return std::make_unique<Client>(servers(), ClientOptions{.credentials = *given});
}

}  // namespace drpc::command
