// A program for `drpc deploy --program`. Started by hand, it attaches to $DRPC_SERVER.
#include <string>
#include <string_view>

#include "drpc/worker.h"
#include "trident/topology.h"

int main() {
  const std::string greeting = drpc::Argument("greeting", "Hello");

  trident::Topology topology;
  topology.NewDrpcStream("greet")
      .Each({"args"}, [greeting](std::string_view name) { return greeting + ", " + std::string(name) + "!"; }, {"text"})
      .ReplyText("text");

  topology.NewDrpcStream("distinct-words")
      .Each({"args"}, trident::Split(), {"word"})
      .GroupBy({"word"})
      .Aggregate(trident::One(), {"one"})
      .Aggregate(trident::Count(), {"words"});

  return drpc::Serve(topology);
}
