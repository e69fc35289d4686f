#include "client/wire/pem.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <memory>
#include <utility>

#include "client/files/file.h"

namespace drpc::wire {
namespace {

constexpr size_t kMaxPemBytes = size_t{4} << 20;

absl::Status Unusable(const std::filesystem::path& path, const std::string& expected) {
  ERR_clear_error();
  return absl::InvalidArgumentError(path.string() + ": not " + expected);
}

}  // namespace

absl::StatusOr<Pem> ReadPem(const std::filesystem::path& certificate, const std::filesystem::path& key,
                            const std::filesystem::path& ca) {
  if (certificate.empty() != key.empty()) return absl::InvalidArgumentError("TLS needs both a certificate and its key");
  Pem pem;
  for (const auto& [path, text] : {std::pair(&certificate, &pem.certificate), {&key, &pem.key}, {&ca, &pem.ca}}) {
    absl::StatusOr<std::string> read = path->empty() ? "" : files::Read(*path, kMaxPemBytes);
    if (!read.ok()) return absl::InvalidArgumentError(read.status().message());
    *text = *std::move(read);
  }
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  // OpenSSL would otherwise ask for an encrypted key's password on the terminal.
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return 0; });
  if (!ca.empty() && SSL_CTX_load_verify_file(context.get(), ca.c_str()) != 1) return Unusable(ca, "a PEM certificate");
  if (certificate.empty()) return pem;
  if (SSL_CTX_use_certificate_chain_file(context.get(), certificate.c_str()) != 1) {
    return Unusable(certificate, "a PEM certificate");
  }
  if (SSL_CTX_use_PrivateKey_file(context.get(), key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context.get()) != 1) {
    return Unusable(key, "the unencrypted PEM key of " + certificate.string());
  }
  return pem;
}

}  // namespace drpc::wire
