// Who may do what on a server, and how its connections are protected.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace drpc {

// PEM files. With a certificate, gRPC and HTTP take only TLS.
struct TlsOptions {
  std::filesystem::path certificate;
  std::filesystem::path key;
  // Callers must then show a certificate that this authority signed. Its common name is the caller's name.
  std::filesystem::path client_ca;
};

// The lists hold the names of tokens and of certificates. The admin is on every list.
struct FunctionRules {
  // Who may call it. Without a list, anyone.
  std::optional<std::vector<std::string>> call;
  // Who may attach a worker that serves it. Without a list, only the admin, and anyone on the invocations port.
  std::optional<std::vector<std::string>> serve;
  // Further calls wait their turn. 0 is no cap.
  size_t max_concurrent_calls = 0;
};

struct AccessOptions {
  // Callers' tokens, by name.
  std::map<std::string, std::string> tokens;
  std::map<std::string, FunctionRules, std::less<>> functions;
  FunctionRules other_functions;
  // Accepts tokens from other machines without TLS.
  bool plaintext_tokens = false;
};

}  // namespace drpc
