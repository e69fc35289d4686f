// A server, as clients, workers and the admin client reach it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "drpc/credentials.h"

namespace grpc {
class Channel;
class ChannelCredentials;
class ClientContext;
}  // namespace grpc

namespace drpc::wire {

// When a server that does not answer is given up within seconds, as another can take its place.
enum class Haste : uint8_t {
  kNone,
  kConnecting,
  // During an RPC too, for which some thread must then be waiting all the time.
  kAlways,
};

struct Endpoint {
  // A new connection, which has none of gRPC's back-off from earlier ones.
  std::shared_ptr<grpc::Channel> Connect(Haste haste = Haste::kNone) const;
  // Adds the token, if there is one, to an RPC.
  void Authorize(grpc::ClientContext& context) const;

  // HOST:PORT.
  std::string address;
  std::shared_ptr<grpc::ChannelCredentials> channel_credentials;
  std::string token;
  // The NAME:PORT that the address was found under, if any, which the server's certificate must have.
  std::string authority;
};

// Reads HOST:PORT[,HOST:PORT...] and the credentials' files. Refuses to send a token across a network in the clear.
absl::StatusOr<std::vector<Endpoint>> ParseEndpoints(std::string_view servers, const Credentials& credentials);

// Appends those whose addresses `all` lacks.
void AddDistinct(const std::vector<Endpoint>& more, std::vector<Endpoint>& all);

// Whether every one of HOST:PORT[,HOST:PORT...] is `localhost` or a loopback address.
bool IsLoopback(std::string_view servers);

// The cause at the end of gRPC's text for a failed connection, without its words on the addresses that it tried.
std::string CauseOfFailure(const absl::Status& status);

// UNAVAILABLE, from "HOST:PORT: CAUSE" for each server.
absl::Status CannotReach(const std::vector<std::string>& failures);

}  // namespace drpc::wire
