#include "client/command/job_here.h"

#include <csignal>
#include <filesystem>
#include <iostream>

#include "client/command/formats.h"
#include "client/command/job_report.h"
#include "trident/text/message.h"
#include "trident/topology_file.h"

namespace drpc::command {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::milliseconds kRedraw(200);

volatile std::sig_atomic_t caught_signal = 0;

// So that the job's sinks can clear up. The same signal again ends the process at once.
void CatchSignals() {
  struct sigaction action = {};
  action.sa_handler = [](int signal) { caught_signal = signal; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

// Whatever stops the wait suspends the run. If a signal is to end the process, one that is not `kept` is cancelled.
absl::StatusOr<trident::JobStatus> Watch(trident::Jobs& jobs, uint64_t id, trident::Deadline deadline, bool kept) {
  CatchSignals();
  ProgressBar bar;
  while (trident::Clock::now() < deadline && caught_signal == 0) {
    absl::StatusOr<trident::JobStatus> run = jobs.Await(id, std::min(deadline, trident::Clock::now() + kRedraw));
    if (!run.ok() || run->state != trident::RunState::kRunning) return run;
    ShowProgress(ToProto(*run), bar);
  }
  (caught_signal == 0 || kept ? jobs.Suspend(id) : jobs.Cancel(id)).IgnoreError();
  bar.Clear();
  if (caught_signal != 0) static_cast<void>(std::raise(caught_signal));
  absl::StatusOr<trident::JobStatus> run = jobs.Await(id);
  if (run.ok() && run->state == trident::RunState::kSuspended)
    run->cause.Update(absl::DeadlineExceededError("the job ran past --timeout"));
  return run;
}

}  // namespace

void LocalJob::AddTo(flags::Command& command) {
  command.Option("--job", "JOB", "Runs this job in place of a function", flags::Into(name));
  command.Option("--data-dir", "FOLDER", "Keeps the job's states and progress, so that the same command resumes it",
                 flags::Into(data_dir));
  command.Flag("--again", "Starts the job afresh, even into states that it has filled", again);
}

absl::StatusOr<std::shared_ptr<trident::Store>> LocalJob::OpenStore(const std::string& topology) const try {
  if (data_dir.empty()) return trident::NewStore();
  const fs::path all = fs::path(data_dir) / "runs";
  const fs::path own = all / trident::UploadedPath(topology);
  fs::create_directories(own);
  fs::permissions(all, fs::perms::owner_all);
  return trident::NewStore({.open_storage = [own] { return trident::OpenRocksDb(own); }, .name = topology});
} catch (const fs::filesystem_error& error) {
  return absl::FailedPreconditionError(trident::Cat("cannot use ", data_dir, ": ", error.code().message()));
}

Exit LocalJob::Run(const trident::Topology& topology, trident::JobsOptions options, trident::Deadline deadline) const {
  options.log = [](std::string_view line) {
    std::cerr << (isatty(STDERR_FILENO) == 1 ? "\x1b[K" : "") + ForTerminal(line) + '\n';
  };
  const auto jobs = trident::Jobs::Open(std::move(options));
  if (!jobs.ok()) return Failed(jobs.status());
  (*jobs)->Define(topology);
  absl::StatusOr<trident::JobStatus> run = (*jobs)->Start({.job = name, .again = again});
  if (absl::IsInvalidArgument(run.status())) return BadFile(run.status());
  if (absl::IsNotFound(run.status())) return WrongUse(run.status());
  if (run.ok() && run->attempts > 1) std::cerr << "resuming run " << run->id << '\n';
  if (run.ok()) run = Watch(**jobs, run->id, deadline, !data_dir.empty());
  if (!run.ok()) return Failed(run.status());

  const Exit exit = ReportEnd(ToProto(*run));
  if (exit != Exit::kOk && !data_dir.empty())
    std::cerr << "The same command resumes the job, and --again starts it afresh.\n";
  return exit;
}

}  // namespace drpc::command
