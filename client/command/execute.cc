// drpc execute
#include <memory>
#include <utility>

#include "client/command/call_flags.h"
#include "client/command/commands.h"
#include "client/command/server_flags.h"

namespace drpc::command {
namespace {

struct ExecuteFlags {
  CallFlags call;
  ServerFlags server;
};

Exit Execute(const ExecuteFlags& given) {
  absl::StatusOr<trident::Call> call = given.call.Read();
  if (!call.ok()) return WrongUse(call.status());
  const auto client = given.server.MakeClient();
  if (!client.ok()) return WrongUse(client.status());
  call->deadline = given.call.deadline();
  return given.call.PrintReply((*client)->Call(given.call.function(), *std::move(call)));
}

}  // namespace

void AddExecute(flags::Command& program) {
  const auto given = std::make_shared<ExecuteFlags>();
  flags::Command command = program.Add("execute", "Calls a function on a server and prints its reply");
  given->call.AddTo(command);
  given->call.AddFormatTo(command);
  given->server.AddTo(command);
  command.OnRun([given] { return Execute(*given); });
}

}  // namespace drpc::command
