// Counts distinct words with the engine alone: no server, and no gRPC.
#include <iostream>

#include "trident/topology.h"

int main(int argc, char** argv) {
  trident::Topology topology;
  topology.NewDrpcStream("word-count")
      .Each({"args"}, trident::Split(), {"word"})
      .GroupBy({"word"})
      .Aggregate(trident::One(), {"one"})
      .Aggregate({"one"}, trident::Sum(), {"count"});

  const auto compiled = topology.Compile();
  const absl::StatusOr<std::string> reply =
      compiled.ok() ? (*compiled)->Execute("word-count", argc > 1 ? argv[1] : "a b b") : compiled.status();
  if (!reply.ok()) {
    std::cerr << reply.status() << '\n';
    return 1;
  }
  std::cout << *reply << '\n';
}
