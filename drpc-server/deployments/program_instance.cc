#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "drpc-server/deployments/instance.h"
#include "drpc-server/programs/workers.h"
#include "trident/text.h"

namespace drpc {
namespace {

namespace fs = std::filesystem;

// Long enough to load a large model.
constexpr std::chrono::minutes kReadyTime(5);
constexpr size_t kMostWorkers = 1024;

class ProgramInstance final : public Instance {
 public:
  explicit ProgramInstance(std::shared_ptr<Program> program) : program_(std::move(program)) {}

  absl::StatusOr<std::vector<std::string>> AwaitNames(const Abandoned& abandoned) override {
    return program_->AwaitReady(trident::Clock::now() + kReadyTime, abandoned);
  }
  std::shared_ptr<Function> Serve(const std::string& name) override { return program_->Serve(name); }
  Streams* streams() override { return &program_->streams(); }
  trident::Report report() const override { return program_->report(); }
  void Describe(v1::Deployment& status) const override {
    for (v1::WorkerStatus& worker : program_->workers()) *status.add_workers() = std::move(worker);
  }

 private:
  std::shared_ptr<Program> program_;
};

// People often pack a folder, rather than its contents.
fs::path TopOf(const fs::path& files) {
  const std::vector<fs::directory_entry> entries{fs::directory_iterator(files), {}};
  return entries.size() == 1 && !entries[0].is_symlink() && entries[0].is_directory() ? entries[0].path() : files;
}

absl::Status Locate(const fs::path& files, const fs::path& entry, ProgramSpec& spec) {
  if (!fs::is_directory(files)) return absl::InvalidArgumentError("a program must be uploaded");
  if (entry.is_absolute() || std::ranges::find(entry, "..") != entry.end()) {
    return absl::InvalidArgumentError("the entry " + trident::Quote(entry.string()) +
                                      " is not inside the program's folder");
  }
  spec.folder = !entry.empty() && fs::exists(files / entry) ? files : TopOf(files);
  spec.entry = entry.empty() ? "run" : entry;
  if (fs::is_regular_file(spec.folder / spec.entry)) {
    // A zip file that was made on Windows has no modes.
    if (!fs::is_symlink(spec.folder / spec.entry)) fs::permissions(spec.folder / spec.entry, fs::perms::owner_all);
    return absl::OkStatus();
  }
  if (!entry.empty()) return absl::InvalidArgumentError("the program has no file " + trident::Quote(entry.string()));
  std::vector<std::string> executables;
  for (const fs::directory_entry& file : fs::directory_iterator(spec.folder)) {
    if (!file.is_regular_file() || (file.status().permissions() & fs::perms::owner_exec) == fs::perms::none) continue;
    spec.entry = file.path().filename();
    executables.push_back(trident::Quote(spec.entry.string()));
  }
  if (executables.size() == 1) return absl::OkStatus();
  std::ranges::sort(executables);
  return absl::InvalidArgumentError(
      absl::StrCat("the program has no file \"run\", and ", executables.empty() ? "no executable" : "the executables ",
                   absl::StrJoin(executables, ", "), " at its top; name the one to run with --entry"));
}

}  // namespace

absl::StatusOr<std::shared_ptr<Instance>> StartProgram(const v1::DeployRequest& request,
                                                       const InstanceContext& context) {
  ProgramSpec spec{.deployment = context.deployment,
                   .version = context.version,
                   .workers = std::max<size_t>(request.program().workers(), 1),
                   .arguments = {request.arguments().begin(), request.arguments().end()},
                   .store = context.store,
                   .dead_letters = context.dead_letters.empty() ? fs::path() : fs::absolute(context.dead_letters),
                   .resumed = context.resumed};
  if (spec.workers > kMostWorkers)
    return absl::InvalidArgumentError(absl::StrCat("at most ", kMostWorkers, " workers"));
  if (absl::Status found = Locate(context.folder->files(), request.program().entry(), spec); !found.ok()) return found;
  // This also keeps the folder until the last process has ended.
  spec.log = [log = context.log, folder = context.folder, prefix = absl::StrCat("v", context.version, " ")](
                 std::string_view source, std::string_view line) { log->Add(prefix + std::string(source), line); };
  absl::StatusOr<std::shared_ptr<Program>> program = context.workers.Launch(std::move(spec));
  if (!program.ok()) return program.status();
  return std::make_shared<ProgramInstance>(*std::move(program));
}

}  // namespace drpc
