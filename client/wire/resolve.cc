#include "client/wire/resolve.h"

#include <arpa/inet.h>
#include <netdb.h>

#include <array>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "client/wire/host_port.h"

namespace drpc::wire {
namespace {

std::string HostOf(const Endpoint& endpoint) { return endpoint.address.substr(0, endpoint.address.rfind(':')); }

}  // namespace

bool IsName(const Endpoint& endpoint) {
  const std::string host = HostOf(endpoint);
  in_addr v4{};
  return host.find(':') == std::string::npos && inet_pton(AF_INET, host.c_str(), &v4) != 1 &&
         !IsLoopback(endpoint.address);
}

absl::StatusOr<std::vector<Endpoint>> Resolve(const Endpoint& endpoint) {
  if (!IsName(endpoint)) return std::vector{endpoint};
  const std::string host = HostOf(endpoint);
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &hints, &first); error != 0) {
    return absl::UnavailableError(gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> found(first, freeaddrinfo);
  std::map<int, std::set<std::string>> families;
  for (const addrinfo* one = first; one != nullptr; one = one->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    if (getnameinfo(one->ai_addr, one->ai_addrlen, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) == 0) {
      families[one->ai_family].insert(text.data());
    }
  }
  // For one machine, gRPC tries each of its addresses.
  if (families.size() == 2 && families[AF_INET].size() == 1 && families[AF_INET6].size() == 1) {
    return std::vector{endpoint};
  }
  const int port = std::stoi(endpoint.address.substr(host.size() + 1));
  std::vector<Endpoint> servers;
  for (const std::string& address :
       families[families[AF_INET6].size() > families[AF_INET].size() ? AF_INET6 : AF_INET]) {
    Endpoint& server = servers.emplace_back(endpoint);
    server.address = JoinHostPort(address, port);
    server.authority = endpoint.address;
  }
  return servers;
}

}  // namespace drpc::wire
