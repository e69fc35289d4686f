// drpc deploy
#include <memory>
#include <optional>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/command/admin_flags.h"
#include "client/command/commands.h"
#include "client/command/formats.h"
#include "client/command/progress.h"
#include "client/command/watch.h"

namespace drpc::command {
namespace {

struct DeployFlags {
  AdminFlags admin;
  std::string file;
  std::string name;
  std::string program;
  std::string entry;
  size_t workers = 0;
  std::map<std::string, std::string> arguments;
  bool if_absent = false;
  bool watch = false;
};

const char* Misuse(const DeployFlags& given) {
  if (given.file.empty() == given.program.empty()) return "give either a topology file or --program";
  if (given.watch && (given.if_absent || given.file == "-")) return "--watch needs a file, and no --if-absent";
  if (given.file.empty()) return given.name.empty() ? "--program needs --name" : nullptr;
  return given.workers != 0 || !given.entry.empty() ? "--workers and --entry are for --program" : nullptr;
}

std::string Describe(const v1::DeployResponse& response) {
  const v1::Deployment& deployment = response.deployment();
  if (!response.deployed())
    return absl::StrCat(deployment.name(), " is already deployed, at version ", deployment.version());
  return absl::StrCat("deployed ", deployment.name(), " version ", deployment.version(),
                      deployment.functions().empty() ? "" : ": ",
                      ForTerminal(absl::StrJoin(deployment.functions(), ", ")));
}

Exit Deploy(const DeployFlags& given) {
  if (const char* misuse = Misuse(given)) return WrongUse(absl::InvalidArgumentError(misuse));
  absl::StatusOr<Bundle> bundle = given.file.empty() ? Bundle::OfProgram(given.name, given.program, given.arguments)
                                                     : Bundle::OfTopologyFile(given.file, given.arguments);
  if (!bundle.ok()) return BadFile(bundle.status());
  v1::DeployRequest& request = bundle->request;
  request.set_if_absent(given.if_absent);
  if (request.has_program()) {
    request.mutable_program()->set_entry(given.entry);
    request.mutable_program()->set_workers(given.workers);
  } else if (!given.name.empty()) {
    request.set_name(given.name);
  }
  return given.admin.ForEachServer([&](const Admin& admin) {
    ProgressBar bar;
    const auto deployed = admin.Deploy(*bundle, [&](size_t sent, size_t total) { bar.Show("uploading", sent, total); });
    bar.Clear();
    return absl::IsInvalidArgument(deployed.status()) ? BadFile(deployed.status())
                                                      : given.admin.Show(deployed, Describe);
  });
}

}  // namespace

void AddDeploy(flags::Command& program) {
  const auto given = std::make_shared<DeployFlags>();
  flags::Command command = program.Add("deploy", "Deploys a topology file or a program, and returns when it serves");
  command.Optional("FILE", "A topology file", flags::Into(given->file));
  command.Option("--name", "NAME", "The deployment's name; by default a topology file's own", flags::Into(given->name));
  command.Option("--program", "PATH", "An executable, or a folder or archive that holds one",
                 flags::Into(given->program));
  command.Option("--entry", "PATH", "The file to run in it [`run`, or its only executable]", flags::Into(given->entry));
  command.Option("--workers", "N", "How many processes of it to run [1]", flags::IntoNumber(given->workers, 1, 1024));
  command.Option("--set", "NAME=VALUE", "An argument of the file or program; repeatable",
                 flags::IntoMap(given->arguments));
  command.Flag("--if-absent", "Changes nothing if there is a deployment of that name", given->if_absent);
  command.Flag("--watch", "Goes on, and deploys again whenever its files are saved", given->watch);
  given->admin.AddTo(command);
  command.OnRun([given] {
    if (!given->watch || Misuse(*given) != nullptr) return Deploy(*given);
    Watch({given->file, given->program, given->arguments}, [&] { Deploy(*given); });
  });
}

}  // namespace drpc::command
