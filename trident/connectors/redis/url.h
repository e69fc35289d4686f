#pragma once

#include <string>
#include <string_view>

namespace trident::redis {

struct Address {
  std::string host;
  int port = 6379;
  // Each is empty if the URL has none.
  std::string user;
  std::string password;
  std::string database;
};

// Reads redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]. Throws Error, which quotes none of it.
Address ParseUrl(std::string_view url);

}  // namespace trident::redis
