// drpc execute
#include <memory>
#include <utility>

#include "client/command/call_flags.h"
#include "client/command/commands.h"
#include "client/command/profile.h"
#include "client/command/server_flags.h"
#include "client/wire/reports.h"
#include "client/wire/rows.h"
#include "drpc/admin.h"
#include "trident/text.h"
#include "trident/text/printable.h"
#include "trident/trace.h"

namespace drpc::command {
namespace {

struct ExecuteFlags {
  CallFlags call;
  ServerFlags server;
  trident::Trace trace;
  bool profile = false;
};

absl::StatusOr<trident::Reply> ReplyOf(const v1::ProfileResponse& response) {
  if (response.code() != 0) return absl::Status(static_cast<absl::StatusCode>(response.code()), response.cause());
  if (response.has_data()) return trident::Reply{.text = response.data(), .bytes = true};
  if (!response.has_rows()) return trident::Reply{.text = response.result()};
  absl::StatusOr<trident::Table> rows = wire::DecodeRows(response.rows());
  if (!rows.ok()) return rows.status();
  return trident::Reply{.rows = *std::move(rows)};
}

Exit Profile(const ExecuteFlags& given, trident::Call call) {
  if (given.server.servers().find(',') != std::string::npos)
    return WrongUse(absl::InvalidArgumentError("--profile needs one server"));
  if (!call.bytes && !trident::IsUtf8(call.args))
    return Failed(absl::InvalidArgumentError("the argument is not valid UTF-8; give --bytes"));
  const absl::StatusOr<Credentials> credentials = given.server.credentials();
  if (!credentials.ok()) return WrongUse(credentials.status());
  v1::ProfileRequest request;
  request.set_function(trident::Printable(given.call.function()));
  *(call.bytes ? request.mutable_data() : request.mutable_args()) = std::move(call.args);
  request.set_typed_rows(call.typed_rows);
  request.set_traceparent(trident::TraceparentOf(given.trace));
  request.set_timeout_us(std::chrono::ceil<std::chrono::microseconds>(given.call.timeout()).count());
  const absl::StatusOr<v1::ProfileResponse> response = Admin(given.server.servers(), *credentials).Profile(request);
  if (!response.ok()) return Failed(response.status());
  const Exit exit = given.call.PrintReply(ReplyOf(*response));
  PrintProfile(wire::FromProto(response->plan()), std::chrono::duration<double>(response->seconds()),
               response->request_id());
  return exit;
}

Exit Execute(const ExecuteFlags& given) {
  absl::StatusOr<trident::Call> call = given.call.Read();
  if (!call.ok()) return WrongUse(call.status());
  if (given.profile) return Profile(given, *std::move(call));
  call->trace = given.trace;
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
  command.Flag("--profile", std::string(kProfileHelp) + "; needs the admin token", given->profile);
  command.Option("--traceparent", "TEXT", "The W3C trace that the call is part of",
                 [&trace = given->trace](const std::string& text) {
                   return trident::ReadTraceparent(text, trace)
                              ? absl::OkStatus()
                              : absl::InvalidArgumentError(trident::Quote(text) + " is not a W3C traceparent");
                 });
  command.OnRun([given] { return Execute(*given); });
}

}  // namespace drpc::command
