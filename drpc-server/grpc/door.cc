#include "drpc-server/grpc/door.h"

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <chrono>
#include <limits>
#include <list>

#include "client/wire/pem.h"
#include "client/wire/transport.h"
#include "drpc-server/grpc/health.h"
#include "drpc-server/grpc/lane.h"

namespace drpc {
namespace {

// How long a caller that is slow to read its last answers may delay a shutdown.
constexpr std::chrono::seconds kDeliveryTime(5);
// How long callers then have to acknowledge the end of their connections. An idle one never does.
constexpr std::chrono::milliseconds kGoodbyeTime(10);
constexpr int kMaxSynchronousThreads = 256;

void Configure(grpc::ServerBuilder& builder, const Limits& limits) {
  wire::Tune([&](const char* name, int value) { builder.AddChannelArgument(name, value); });
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, wire::kKeepaliveMs / 6);
  builder.SetSyncServerOption(grpc::ServerBuilder::CQ_TIMEOUT_MSEC, std::numeric_limits<int>::max());
  // gRPC inflates a message, with no limit, before anyone can see its size.
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_DEFLATE, false);
  builder.SetCompressionAlgorithmSupportStatus(GRPC_COMPRESS_GZIP, false);
  // It also receives a whole message before anyone can refuse it. This bounds what it holds meanwhile.
  grpc::ResourceQuota quota;
  quota.Resize(std::max(limits.max_queued_bytes, Limits().max_queued_bytes) + 2 * limits.max_args_bytes);
  builder.SetResourceQuota(quota.SetMaxThreads(kMaxSynchronousThreads));
}

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> CredentialsOf(const TlsOptions& tls) {
  if (tls.certificate.empty()) return grpc::InsecureServerCredentials();
  const absl::StatusOr<wire::Pem> pem = wire::ReadPem(tls.certificate, tls.key, tls.client_ca);
  if (!pem.ok()) return pem.status();
  grpc::SslServerCredentialsOptions options(pem->ca.empty()
                                                ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                                                : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = pem->ca;
  options.pem_key_cert_pairs.push_back({pem->key, pem->certificate});
  return grpc::SslServerCredentials(options);
}

class GrpcDoor final : public Door {
 public:
  ~GrpcDoor() override {
    if (server_ == nullptr) return;
    health_.StopServing();
    const trident::Deadline deadline = trident::Clock::now() + kDeliveryTime;
    for (Lane& lane : lanes_) lane.Close(deadline);
    server_->Shutdown(std::chrono::system_clock::now() + kGoodbyeTime);
  }

  absl::Status Open(Gateway& gateway, const std::string& host, int port, const TlsOptions& tls, size_t threads,
                    std::span<grpc::Service* const> services) {
    const auto credentials = CredentialsOf(tls);
    if (!credentials.ok()) return credentials.status();
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    Configure(builder, gateway.limits());
    int bound = 0;
    builder.AddListeningPort(JoinHostPort(host, port), *credentials, &bound);
    builder.RegisterService(&calls_).RegisterService(&health_);
    for (grpc::Service* service : services) builder.RegisterService(service);
    for (size_t i = 0; i < threads; ++i) lanes_.emplace_back(gateway, calls_, builder.AddCompletionQueue());

    server_ = builder.BuildAndStart();
    if (server_ == nullptr) {
      return absl::UnavailableError("cannot listen for gRPC on " + JoinHostPort(host, port) +
                                    ": the port is in use or reserved, or the address is not this machine's");
    }
    address_ = JoinHostPort(host, bound);
    for (Lane& lane : lanes_) lane.Start();
    return absl::OkStatus();
  }

  std::string_view protocol() const override { return "grpc"; }
  std::string address() const override { return address_; }
  void AnnounceShutdown() override { health_.StopServing(); }

 private:
  RawService calls_;
  HealthService health_;
  std::unique_ptr<grpc::Server> server_;
  std::list<Lane> lanes_;
  std::string address_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Door>> OpenGrpcDoor(Gateway& gateway, const std::string& host, int port,
                                                   const TlsOptions& tls, size_t threads,
                                                   std::span<grpc::Service* const> services) {
  auto door = std::make_unique<GrpcDoor>();
  if (absl::Status opened = door->Open(gateway, host, port, tls, threads, services); !opened.ok()) return opened;
  return door;
}

}  // namespace drpc
