// A program with states and streams. Its arguments choose among them.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>

#include "drpc/worker.h"
#include "trident/builtins.h"

namespace {

using trident::State;
using trident::Topology;

int64_t Increment(std::optional<int64_t> n) { return n.value_or(0) + 1; }

// Never returns, once it has said in which process.
int64_t Hang() {
  std::printf("hanging in %d\n", getpid());
  while (true) pause();
}

State NewState(Topology& topology, std::string name) {
  const std::string url = drpc::Argument("url");
  if (url.empty()) return topology.NewState(std::move(name));
  const auto store = url.starts_with("redis") ? trident::RedisStore(url) : trident::PostgresStore(url);
  return topology.NewState(std::move(name), {.shared = store});
}

void AddCalls(Topology& topology) {
  const State counts = NewState(topology, "counts");
  const State copies = NewState(topology, "copies");
  const auto update = [](std::optional<int64_t> n) { return std::tuple(Increment(n), Increment(n)); };
  topology.NewDrpcStream("add").StateUpdate(counts, {"args"}, {}, update, {"n"}).ReplyText("n");
  topology.NewDrpcStream("add-both")
      .StateUpdate(counts, {"args"}, {}, Increment)
      .StateUpdate(copies, {"args"}, {}, Increment);
  topology.NewDrpcStream("hang").StateUpdate(counts, {"args"}, {}, [](std::optional<int64_t> /*n*/) { return Hang(); });
  topology.NewDrpcStream("remove").StateUpdate(counts, {"args"}, {},
                                               [](std::optional<int64_t> /*n*/) { return std::optional<int64_t>(); });
  topology.NewDrpcStream("clear").StateClear(counts);
  topology.NewDrpcStream("get").StateQuery(counts, {"args"}, {"n"}).Project({"n"});
  topology.NewDrpcStream("get-both")
      .StateQuery(counts, {"args"}, {"n"})
      .StateQuery(copies, {"args"}, {"m"})
      .Project({"n", "m"});

  const State names = topology.NewState("names");
  topology.NewTable(names, trident::FixedSource({"key", "name"}, {{{"1", "one"}}})).StatePut(names);
  topology.NewDrpcStream("name").StateQuery(names, {"args"}, {"name"}).ReplyText("name");
  topology.NewDrpcStream("rename").Each({"args"}, [](std::string_view /*key*/) { return 1; }, {"name"}).StatePut(names);
}

void AddStreams(Topology& topology, bool with_functions) {
  const State sums = NewState(topology, "sums");
  const auto residue = [keys = std::stoll(drpc::Argument("keys", "10"))](int64_t n) {
    return n < 0 ? Hang() : n % keys;
  };
  const auto add = [&](const trident::Stream& numbers) {
    numbers.Each({"n"}, residue, {"key"})
        .GroupBy({"key"})
        .PersistentAggregate(sums, {"n"}, drpc::Argument("aggregator") == "max" ? trident::Max() : trident::Sum(),
                             {"sum"});
  };
  add(topology.NewStream("pushed", trident::PushSource({{"n", trident::Type::kInt}})));
  add(topology.NewStream("numbers", trident::SequenceSource({}, std::stoll(drpc::Argument("count", "0"))),
                         {.max_rows = std::stoul(drpc::Argument("max_rows", "100"))}));
  if (!with_functions) return;
  topology.NewDrpcStream("total").StateScan(sums, {"key", "sum"}).Aggregate({"sum"}, trident::Sum(), {"total"});
}

}  // namespace

int main() {
  Topology topology;
  const bool with_functions = drpc::Argument("functions") != "no";
  if (with_functions) AddCalls(topology);
  AddStreams(topology, with_functions);
  return drpc::Serve(topology);
}
