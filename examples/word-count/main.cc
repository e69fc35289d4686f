// Serves the word-count topology from this process, and calls it over gRPC as any client would.
#include <cstdlib>
#include <iostream>

#include "drpc/client.h"
#include "drpc/server.h"
#include "word_count.h"

namespace {

void Check(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << status << '\n';
  std::exit(1);
}

void Print(const absl::StatusOr<std::string>& reply) {
  Check(reply.status());
  std::cout << *reply << '\n';
}

}  // namespace

int main() {
  const auto server = drpc::Server::Start({.grpc_port = 0});
  Check(server.status());
  Check((*server)->Deploy("words", WordCountTopology()));

  drpc::Client client((*server)->grpc_address());
  Print(client.Execute("exclamation", "china"));
  Print(client.Execute("word-count", "mywife asdf asdf asdfasdfasfweqw saaa weweew"));
}
