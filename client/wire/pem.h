// The files of a TLS connection.
#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"

namespace drpc::wire {

struct Pem {
  std::string certificate;
  std::string key;
  std::string ca;
};

// Reads those that are named, and checks them, as gRPC would only say that a connection failed. Errors start with a
// path.
absl::StatusOr<Pem> ReadPem(const std::filesystem::path& certificate, const std::filesystem::path& key,
                            const std::filesystem::path& ca);

}  // namespace drpc::wire
