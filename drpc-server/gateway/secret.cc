#include "drpc-server/gateway/secret.h"

#include <openssl/crypto.h>

#include <array>
#include <cstdlib>

#include "absl/strings/escaping.h"

namespace drpc {

std::string NewSecret() {
  std::array<char, 16> bytes{};
  arc4random_buf(bytes.data(), bytes.size());
  return absl::BytesToHexString({bytes.data(), bytes.size()});
}

bool IsSameSecret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace drpc
