// drpc run
#include <memory>
#include <utility>

#include "absl/algorithm/container.h"
#include "client/command/call_flags.h"
#include "client/command/commands.h"
#include "client/command/job_here.h"
#include "client/command/profile.h"
#include "client/command/server_flags.h"
#include "client/command/topology_flags.h"
#include "trident/api/own_first.h"

namespace drpc::command {
namespace {

struct RunFlags {
  TopologyFlags topology;
  CallFlags call;
  LocalJob job;
  ServerFlags server;
  trident::EngineOptions engine;
  bool profile = false;
};

Exit RunJob(const RunFlags& given) {
  if (given.call.given() || given.profile)
    return WrongUse(absl::InvalidArgumentError("give a FUNCTION and its flags, or --job, not both"));
  trident::Engine engine(given.engine);
  const auto file = given.topology.Read();
  if (!file.ok()) return BadFile(file.status());
  const auto store = given.job.OpenStore(file->name);
  if (!store.ok()) return Failed(store.status());
  trident::JobsOptions options{.engine = &engine, .store = *store};
  if (!given.server.named()) return given.job.Run(file->topology, options, given.call.deadline());

  const auto own = file->topology.Compile(engine);
  if (!own.ok()) return BadFile(own.status());
  const auto remote = given.server.MakeClient();
  if (!remote.ok()) return WrongUse(remote.status());
  trident::OwnFirst dispatcher(**own, remote->get());
  options.dispatcher = &dispatcher;
  const absl::Status opened = (*own)->Open({.store = *store, .dispatcher = &dispatcher, .check_positions = false});
  return opened.ok() ? given.job.Run(file->topology, options, given.call.deadline()) : Failed(opened);
}

Exit Run(const RunFlags& given) {
  if (!given.job.name.empty()) return RunJob(given);
  if (given.call.function().empty()) return WrongUse(absl::InvalidArgumentError("FUNCTION is required, or --job"));
  if (given.job.again || !given.job.data_dir.empty())
    return WrongUse(absl::InvalidArgumentError("--data-dir and --again are for --job"));
  trident::Engine engine(given.engine);
  const auto file = given.topology.Read();
  if (!file.ok()) return BadFile(file.status());
  const auto topology = file->topology.Compile(engine);
  if (!topology.ok()) return BadFile(topology.status());
  const auto plan = (*topology)->Find(given.call.function());
  if (!plan.ok() && absl::c_linear_search(trident::JobNames(file->topology), given.call.function()))
    return WrongUse(absl::InvalidArgumentError("that is a job; run it with --job " + given.call.function()));
  if (!plan.ok()) return Failed(plan.status());
  absl::StatusOr<trident::Call> call = given.call.Read();
  if (!call.ok()) return WrongUse(call.status());
  const auto remote = given.server.named() ? given.server.MakeClient() : std::unique_ptr<Client>();
  if (!remote.ok()) return WrongUse(remote.status());
  trident::OwnFirst dispatcher(**topology, remote->get());
  call->dispatcher = &dispatcher;
  if (const absl::Status loaded = (*topology)->Load(&dispatcher); !loaded.ok()) return Failed(loaded);
  call->deadline = given.call.deadline();
  if (!given.profile) return given.call.PrintReply((*plan)->Execute(*std::move(call)));
  const auto profile = call->profile = std::make_shared<trident::PlanReport>();
  const trident::Deadline started = trident::Clock::now();
  const absl::StatusOr<trident::Reply> reply = (*plan)->Execute(*std::move(call));
  const trident::Clock::duration took = trident::Clock::now() - started;
  const Exit exit = given.call.PrintReply(reply);
  PrintProfile(*profile, took, "");
  return exit;
}

}  // namespace

void AddRun(flags::Command& program) {
  const auto given = std::make_shared<RunFlags>();
  flags::Command command = program.Add("run",
                                       "Runs a function or a job of a topology file in this process; with --server, "
                                       "its `call` steps reach that server's too");
  given->topology.AddTo(command);
  given->call.AddTo(command, false);
  given->job.AddTo(command);
  given->call.AddFormatTo(command);
  given->server.AddTo(command);
  command.Flag("--profile", kProfileHelp, given->profile);
  command.Option("--threads", "N", "Threads for computing; by default one a core",
                 flags::IntoNumber(given->engine.threads, 1, 4096));
  command.Option("--max-reply-bytes", "SIZE", "The longest reply [64MiB]",
                 flags::IntoSize(given->engine.max_reply_bytes));
  command.Option("--max-memory-bytes", "SIZE", "The memory that the call, or a step of the job, may use [1GiB]",
                 flags::IntoSize(given->engine.max_memory_bytes));
  command.OnRun([given] { return Run(*given); });
}

}  // namespace drpc::command
