#include "client/wire/defaults.h"

#include <cstdlib>

#include "client/files/file.h"
#include "client/wire/endpoint.h"

namespace drpc::wire {

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string DefaultServers() {
  const std::string servers = Variable("DRPC_SERVER");
  return servers.empty() ? "127.0.0.1:3770" : servers;
}

Credentials WithDefaults(Credentials credentials, std::string_view servers) {
  if (credentials.ca.empty()) credentials.ca = Variable("DRPC_TLS_CA");
  if (credentials.certificate.empty()) credentials.certificate = Variable("DRPC_TLS_CERT");
  if (credentials.key.empty()) credentials.key = Variable("DRPC_TLS_KEY");
  if (credentials.token.empty()) credentials.token = Variable("DRPC_TOKEN");
  const std::filesystem::path folder = files::DefaultDataDir();
  if (credentials.token.empty() && !folder.empty() && IsLoopback(servers)) {
    credentials.token = files::ReadToken(folder / files::kAdminTokenFile).value_or("");
  }
  return credentials;
}

}  // namespace drpc::wire
