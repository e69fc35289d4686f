// drpc list, status, logs, activate, deactivate, rollback and undeploy
#include <map>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/command/admin_flags.h"
#include "client/command/commands.h"
#include "client/command/formats.h"

namespace drpc::command {
namespace {

using absl::StrCat;
using absl::StrJoin;
using Rows = std::vector<std::vector<std::string>>;

struct Flags {
  AdminFlags admin;
  std::string name;
  size_t version = 0;
  size_t tail = 0;
  bool follow = false;
};

std::string DescribeList(const v1::ListResponse& list) {
  Rows deployments = {{"NAME", "KIND", "VERSION", "STATE", "FUNCTIONS"}};
  for (const v1::Deployment& one : list.deployments()) {
    deployments.push_back({one.name(), one.kind(), StrCat(one.version()), one.state(), StrJoin(one.functions(), ", ")});
  }
  Rows attached = {{"ATTACHED WORKER", "CALLS", "FUNCTIONS"}};
  for (const v1::WorkerStatus& worker : list.attached()) {
    attached.push_back({worker.name(), StrCat(worker.running_calls()), StrJoin(worker.functions(), ", ")});
  }
  return Columns(deployments) + Section(attached);
}

std::string Headline(const v1::Deployment& one) {
  return ForTerminal(StrCat(one.name(), " version ", one.version(), " is ", one.state(),
                            one.cause().empty() ? "" : ": ", one.cause()));
}

std::string DescribeStatus(const v1::Deployment& one) {
  Rows workers = {{"WORKER", "STATE", "PID", "CALLS", "RESTARTS", "LAST EXIT"}};
  for (const v1::WorkerStatus& worker : one.workers()) {
    workers.push_back({worker.name(), worker.state(), worker.pid() == 0 ? "" : StrCat(worker.pid()),
                       StrCat(worker.running_calls()), StrCat(worker.restarts()), worker.last_exit()});
  }
  Rows streams = {
      {"STREAM", "SOURCE", "STATE", "READ", "SKIPPED", "LATE", "LAST COMMIT", "WATERMARK", "LAG", "PARTITIONS"}};
  std::string causes;
  for (const v1::StreamStatus& stream : one.streams()) {
    streams.push_back({stream.name(), stream.source(), stream.state(), StrCat(stream.read()), StrCat(stream.skipped()),
                       StrCat(stream.late()), stream.last_commit(), stream.watermark(),
                       stream.has_lag() ? StrCat(stream.lag()) : "", StrJoin(stream.partitions(), ",")});
    if (!stream.cause().empty())
      causes += "\n" + ForTerminal(StrCat(stream.name(), " is ", stream.state(), ": ", stream.cause()));
  }
  Rows versions = {{"VERSION", "DEPLOYED", "ARGUMENTS"}};
  for (const v1::Version& version : one.versions()) {
    const std::map<std::string, std::string> arguments(version.arguments().begin(), version.arguments().end());
    versions.push_back({StrCat(version.number(), version.number() == one.version() ? " (current)" : ""),
                        version.deployed_at(), StrJoin(arguments, " ", absl::PairFormatter("="))});
  }
  return StrCat(Headline(one), "\nfunctions: ", ForTerminal(StrJoin(one.functions(), ", ")), Section(streams), causes,
                Section(workers), Section(versions));
}

Exit Logs(const Flags& given, const Admin& admin) {
  v1::LogsRequest request;
  request.set_name(ForTerminal(given.name));
  request.set_tail(given.tail);
  request.set_follow(given.follow);
  Exit printed = Exit::kOk;
  const absl::Status read = admin.Logs(request, [&](const v1::LogLines& lines) {
    for (const v1::LogLine& line : lines.lines()) {
      printed = given.admin.Show(line, ForTerminal(StrCat(line.time(), " [", line.source(), "] ", line.text())));
      if (printed != Exit::kOk) return false;
    }
    return true;
  });
  return read.ok() ? printed : Failed(read);
}

}  // namespace

void AddDeployments(flags::Command& program) {
  const auto given = std::make_shared<Flags>();
  Flags& flags = *given;
  const auto add = [&](const std::string& name, const std::string& help, const std::function<Exit(const Admin&)>& act) {
    flags::Command command = program.Add(name, help);
    if (name != "list") command.Required("NAME", "A deployment", flags::Into(flags.name));
    flags.admin.AddTo(command);
    command.OnRun([given, act] {
      return given->admin.ForEachServer(act, given->follow ? AdminFlags::Order::kTogether : AdminFlags::Order::kInTurn);
    });
    return command;
  };
  add("list", "Lists the deployments and the attached workers",
      [&flags](const Admin& admin) { return flags.admin.Show(admin.List(), DescribeList); });
  add("status", "Shows a deployment's functions, streams, workers and versions",
      [&flags](const Admin& admin) { return flags.admin.Show(admin.Status(flags.name), DescribeStatus); });
  flags::Command logs = add("logs", "Prints a deployment's output and what has happened to it",
                            [&flags](const Admin& admin) { return Logs(flags, admin); });
  logs.Option("--tail", "N", "Only the last N lines", flags::IntoNumber(flags.tail, 1, UINT32_MAX));
  logs.Flag("-f,--follow", "Goes on with new lines", flags.follow);
  add("activate", "Lets a deployment serve again, and resumes its suspended streams",
      [&flags](const Admin& admin) { return flags.admin.Show(admin.Activate(flags.name), Headline); });
  add("deactivate", "Refuses a deployment's calls until it is activated",
      [&flags](const Admin& admin) { return flags.admin.Show(admin.Deactivate(flags.name), Headline); });
  add("rollback", "Returns to an earlier version",
      [&flags](const Admin& admin) { return flags.admin.Show(admin.Rollback(flags.name, flags.version), Headline); })
      .Option("--to", "VERSION", "By default the one that the current version replaced",
              flags::IntoNumber(flags.version, 1, INT64_MAX));
  add("undeploy", "Removes a deployment, with its versions and logs; its states stay", [&flags](const Admin& admin) {
    const absl::Status removed = admin.Undeploy(flags.name);
    return removed.ok() ? flags.admin.Show(v1::Done(), "undeployed " + flags.name) : Failed(removed);
  });
}

}  // namespace drpc::command
