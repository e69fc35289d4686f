// drpc run
#include <memory>
#include <utility>

#include "client/command/call_flags.h"
#include "client/command/commands.h"
#include "client/command/topology_flags.h"

namespace drpc::command {
namespace {

struct RunFlags {
  TopologyFlags topology;
  CallFlags call;
  trident::EngineOptions engine;
};

Exit Run(const RunFlags& given) {
  trident::Engine engine(given.engine);
  const auto topology = given.topology.Compile(engine);
  if (!topology.ok()) return BadFile(topology.status());
  const auto plan = (*topology)->Find(given.call.function());
  if (!plan.ok()) return Failed(plan.status());
  absl::StatusOr<trident::Call> call = given.call.Read();
  if (!call.ok()) return WrongUse(call.status());
  if (const absl::Status loaded = (*topology)->Load(); !loaded.ok()) return Failed(loaded);
  call->deadline = given.call.deadline();
  return given.call.PrintReply((*plan)->Execute(*std::move(call)));
}

}  // namespace

void AddRun(flags::Command& program) {
  const auto given = std::make_shared<RunFlags>();
  flags::Command command = program.Add("run", "Calls a function of a topology file, with no server");
  given->topology.AddTo(command);
  given->call.AddTo(command);
  given->call.AddFormatTo(command);
  command.Option("--threads", "N", "Threads for computing; by default one a core",
                 flags::IntoNumber(given->engine.threads, 1, 4096));
  command.Option("--max-reply-bytes", "SIZE", "The longest reply [64MiB]",
                 flags::IntoSize(given->engine.max_reply_bytes));
  command.Option("--max-memory-bytes", "SIZE", "The memory that the call may use [1GiB]",
                 flags::IntoSize(given->engine.max_memory_bytes));
  command.OnRun([given] { return Run(*given); });
}

}  // namespace drpc::command
