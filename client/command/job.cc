// drpc job ...
#include <filesystem>
#include <iostream>
#include <map>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/command/admin_flags.h"
#include "client/command/commands.h"
#include "client/command/formats.h"
#include "client/command/job_report.h"
#include "client/command/topology_flags.h"
#include "trident/text.h"
#include "trident/text/random_name.h"

namespace drpc::command {
namespace {

using absl::StrCat;
using Rows = std::vector<std::vector<std::string>>;

struct Flags {
  AdminFlags admin;
  TopologyFlags file;
  std::string name;
  std::string snapshot;
  std::string shared_start;
  bool wait = false;
  bool if_absent = false;
  bool again = false;
  bool drop = false;
};

std::string ArgumentsOf(const v1::JobRun& run) {
  return absl::StrJoin(std::map<std::string, std::string>(run.arguments().begin(), run.arguments().end()), " ",
                       absl::PairFormatter("="));
}

std::string Headline(const v1::JobRun& run) {
  return ForTerminal(StrCat(run.name(), " ", run.state(), run.cause().empty() ? "" : ": ", run.cause()));
}

std::string Describe(const v1::JobRun& run) {
  Rows skipped = {{"SKIPPED IN", "PLACE", "ROW", "CAUSE"}};
  for (const v1::SkippedRow& row : run.skipped_rows())
    skipped.push_back({row.step(), row.place(), row.row(), row.cause()});
  return StrCat(Headline(run), "\nstarted ", run.started_at(), run.stopped_at().empty() ? "" : ", stopped ",
                run.stopped_at(), ", attempt ", run.attempts(), run.arguments().empty() ? "" : ", with ",
                ForTerminal(ArgumentsOf(run)), "\n\n", StepsTable(run), Section(skipped));
}

std::string DescribeList(const v1::ListJobsResponse& list) {
  Rows runs = {{"RUN", "STATE", "STARTED", "STOPPED", "ARGUMENTS"}};
  for (const v1::JobRun& run : list.runs())
    runs.push_back({run.name(), run.state(), run.started_at(), run.stopped_at(), ArgumentsOf(run)});
  Rows jobs = {{"JOB"}};
  for (const std::string& job : list.jobs()) jobs.push_back({job});
  Rows snapshots = {{"SNAPSHOT", "OF"}};
  for (const v1::JobSnapshot& snapshot : list.snapshots()) snapshots.push_back({snapshot.name(), snapshot.job()});
  return Columns(runs) + Section(jobs) + Section(snapshots);
}

// Shows a run that has been set going, or with --wait its end.
Exit Follow(const Flags& given, const JobsAdmin& jobs, absl::StatusOr<v1::JobRun> run) {
  if (absl::IsInvalidArgument(run.status())) return BadFile(run.status());
  if (!run.ok() || !given.wait) return given.admin.Show(run, Headline);
  ProgressBar bar;
  run = jobs.Await(run->name(), [&](const v1::JobRun& now) { ShowProgress(now, bar); });
  bar.Clear();
  const Exit shown = given.admin.Show(run, Describe);
  return shown == Exit::kOk ? ExitOf(*run) : shown;
}

Exit Start(const Flags& given, const JobsAdmin& jobs) {
  v1::StartJobRequest request;
  std::string texts = StrCat(given.name, " ", given.snapshot);
  for (const auto& [name, value] : given.file.arguments) {
    (*request.mutable_arguments())[name] = value;
    absl::StrAppend(&texts, " ", name, " ", value);
  }
  if (!trident::IsUtf8(texts)) return WrongUse(absl::InvalidArgumentError("a name or an argument is not valid UTF-8"));
  std::error_code unknown;
  request.set_job(given.name);
  request.set_working_folder(std::filesystem::current_path(unknown));
  request.set_if_absent(given.if_absent);
  request.set_again(given.again);
  request.set_snapshot(given.snapshot);
  if (!About::server().empty()) request.set_shared_start(given.shared_start);
  return Follow(given, jobs, jobs.Start(request));
}

Exit Snapshot(const Flags& given, const JobsAdmin& jobs) {
  const auto done =
      given.drop ? jobs.DropSnapshot(given.name, given.snapshot) : jobs.SaveSnapshot(given.name, given.snapshot);
  return given.admin.Show(done, [&](const v1::JobSnapshot& snapshot) {
    return ForTerminal(StrCat(given.drop ? "dropped" : "saved", " snapshot ", snapshot.name(), " of ", snapshot.job()));
  });
}

Exit RunLight(const Flags& given, const JobsAdmin& jobs) {
  const absl::StatusOr<Bundle> bundle = Bundle::OfTopologyFile(given.file.path, given.file.arguments);
  if (!bundle.ok()) return BadFile(bundle.status());
  v1::LightJobRequest request;
  *request.mutable_file() = bundle->request;
  request.set_job(ForTerminal(given.name));
  ProgressBar bar;
  v1::JobRun run;
  Exit printed = Exit::kOk;
  const absl::Status ended = jobs.RunLight(request, [&](const v1::LightJobEvent& event) {
    bar.Clear();
    if (event.has_run()) ShowProgress(run = event.run(), bar);
    if (event.has_log_line()) std::cerr << ForTerminal(event.log_line()) + '\n';
    if (event.has_output()) printed = Print(event.output(), "");
    return printed == Exit::kOk;
  });
  bar.Clear();
  if (printed != Exit::kOk) return printed;
  if (!ended.ok()) return absl::IsInvalidArgument(ended) ? BadFile(ended) : Failed(ended);
  if (!given.admin.json()) return ReportEnd(run);
  return std::max(given.admin.Show(run, ""), ExitOf(run));
}

}  // namespace

void AddJob(flags::Command& program) {
  const auto given = std::make_shared<Flags>();
  Flags& flags = *given;
  flags::Command job = program.Add("job", "Starts and looks after a server's jobs");
  const auto add = [&](const std::string& name, const std::string& help,
                       const std::function<Exit(const Flags&, const JobsAdmin&)>& act) {
    flags::Command command = job.Add(name, help);
    flags.admin.AddTo(command);
    command.OnRun([given, act, on_one = name == "run" || name == "snapshot"] {
      given->shared_start = trident::RandomName();
      const auto on = [&](const Admin& admin) { return act(*given, JobsAdmin(admin)); };
      return on_one ? given->admin.ForOneServer(on) : given->admin.ForEachServer(on, AdminFlags::Order::kTogether);
    });
    return command;
  };
  const auto for_run = [&](flags::Command command) {
    command.Required("RUN", "DEPLOYMENT.JOB:NUMBER, or DEPLOYMENT.JOB for its unfinished or newest run",
                     flags::Into(flags.name));
    return command;
  };
  const auto waiting = [&](flags::Command command) {
    command.Flag("--wait", "Returns when it has stopped, with the status 1 unless it completed", flags.wait);
    return command;
  };

  flags::Command start =
      waiting(add("start", "Starts a job, or resumes its unfinished run with the same arguments", Start));
  start.Required("DEPLOYMENT.JOB", "The job", flags::Into(flags.name));
  start.Option("--set", "NAME=VALUE", "Overrides one of the file's arguments; repeatable",
               flags::IntoMap(flags.file.arguments));
  start.Flag("--if-absent", "Changes nothing if such a run is running or suspended", flags.if_absent);
  start.Flag("--again", "Starts afresh, even into states that it has filled", flags.again);
  start.Option("--snapshot", "NAME", "Puts back this snapshot's states, and goes on from there",
               flags::Into(flags.snapshot));

  add("list", "Lists the runs, jobs and snapshots", [](const Flags& with, const JobsAdmin& jobs) {
    return with.admin.Show(jobs.List(with.name), DescribeList);
  }).Optional("NAME", "Only those of this DEPLOYMENT or DEPLOYMENT.JOB", flags::Into(flags.name));
  for_run(add("status", "Shows a run's steps and skipped rows", [](const Flags& with, const JobsAdmin& jobs) {
    return with.admin.Show(jobs.Status(with.name), Describe);
  }));
  for_run(add("suspend", "Stops a run until it is resumed", [](const Flags& with, const JobsAdmin& jobs) {
    return with.admin.Show(jobs.Suspend(with.name), Headline);
  }));
  for_run(waiting(
      add("resume", "Lets a suspended or failed run go on from its last commit",
          [](const Flags& with, const JobsAdmin& jobs) { return Follow(with, jobs, jobs.Resume(with.name)); })));
  for_run(waiting(
      add("restart", "The same, but first stops a run that is running",
          [](const Flags& with, const JobsAdmin& jobs) { return Follow(with, jobs, jobs.Restart(with.name)); })));
  for_run(add("cancel", "Stops a run for good", [](const Flags& with, const JobsAdmin& jobs) {
    return with.admin.Show(jobs.Cancel(with.name), Headline);
  }));

  flags::Command snapshot =
      for_run(add("snapshot", "Copies a run's positions and states, to start from later", Snapshot));
  snapshot.Required("NAME", "The snapshot's", flags::Into(flags.snapshot));
  snapshot.Flag("--drop", "Removes the snapshot instead", flags.drop);

  flags::Command light =
      add("run", "Runs a job of a file on the server once, keeps nothing, and ends it if this command ends", RunLight);
  flags.file.AddTo(light);
  light.Required("JOB", "One of its jobs", flags::Into(flags.name));
}

}  // namespace drpc::command
