// How a client or a worker proves who it is, and protects its connections.
#pragma once

#include <filesystem>
#include <string>

namespace drpc {

struct Credentials {
  // The admin's token, or a named caller's.
  std::string token;
  // Lets the token go to another machine without TLS.
  bool plaintext_token = false;

  // Any of the files below turns this on too.
  bool tls = false;
  // PEM files: the authority that signed the server's certificate, by default any that the system trusts; and one's
  // own certificate and key, for a server that asks for them.
  std::filesystem::path ca;
  std::filesystem::path certificate;
  std::filesystem::path key;
};

}  // namespace drpc
