// Writes an address.
#pragma once

#include <string>

namespace drpc {

inline std::string JoinHostPort(const std::string& host, int port) {
  const bool bare_ipv6 = host.find(':') != std::string::npos && !host.starts_with('[');
  return (bare_ipv6 ? '[' + host + ']' : host) + ':' + std::to_string(port);
}

}  // namespace drpc
