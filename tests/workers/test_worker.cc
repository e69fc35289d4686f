// A program whose function `obey` does as its argument says, and whose `trace` tells of its call.
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <string>
#include <string_view>

#include "drpc/worker.h"
#include "trident/metrics.h"
#include "trident/trace.h"

namespace {

std::string Obey(std::string_view order) {
  if (order == "pid") return std::to_string(getpid());
  if (order == "crash") std::raise(SIGSEGV);
  if (order == "loop") {
    std::puts("looping");
    // Clang removes an endless loop unless it has an effect.
    for (const volatile bool forever = true; forever;) {
    }
  }
  if (order == "compute") std::puts("computing");
  for (const std::clock_t start = std::clock(); order == "compute" && std::clock() - start < CLOCKS_PER_SEC * 1.2;) {
  }
  if (order.starts_with("print")) std::puts(std::string(order).c_str());
  // Waits until the test writes a line into this pipe.
  if (order.starts_with('/')) {
    std::puts("waiting");
    std::string line;
    std::getline(std::ifstream(std::string(order)), line);
  }
  return drpc::Argument("prefix") + std::string(order);
}

}  // namespace

int main() {
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  trident::Topology topology;
  topology.NewDrpcStream("obey").Each({"args"}, Obey, {"out"}).ReplyText("out");
  topology.NewDrpcStream("obey-inline").Each({"args"}, trident::NonBlocking(Obey), {"out"}).ReplyText("out");
  topology.NewDrpcStream("relay").Call("obey", {"args"}, {"out"}).ReplyText("out");
  const auto ids = [traced = trident::Counter(topology, "traced")](std::string_view nested) {
    traced.Add();
    const trident::Trace trace = trident::CurrentTrace();
    return trident::FormatRequestId(trace.request_id) + " " + TraceparentOf(trace) + "|" + std::string(nested);
  };
  topology.NewDrpcStream("trace").Call("ids", {"args"}, {"nested"}).Each({"nested"}, ids, {"out"}).ReplyText("out");
  return drpc::Serve(topology, {.repeatable = drpc::Argument("repeatable", "yes") == "yes"});
}
