// drpc state and drpc backup
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "client/command/admin_flags.h"
#include "client/command/commands.h"

namespace drpc::command {
namespace {

struct StateFlags {
  v1::StateName name() const {
    v1::StateName named;
    named.set_deployment(state.deployment);
    named.set_name(state.member);
    return named;
  }

  AdminFlags admin;
  MemberName state;
  std::vector<std::string> key;
  std::string path = "-";
  bool replace = false;
};

std::string Describe(const v1::ListStatesResponse& list) {
  std::vector<std::vector<std::string>> rows = {{"STATE", "STORE", "KEYS", "ENTRIES"}};
  for (const v1::State& state : list.states()) {
    rows.push_back({state.deployment() + "." + state.name(), state.store(), absl::StrJoin(state.keys(), ", "),
                    absl::StrCat(state.entries())});
  }
  return Columns(rows);
}

Exit Get(const StateFlags& given, const Admin& admin) {
  const absl::StatusOr<std::string> entry = admin.GetEntry(given.name(), given.key);
  return entry.ok() ? Print(*entry) : Failed(entry.status());
}

Exit Export(const StateFlags& given, const Admin& admin) {
  Exit printed = Exit::kOk;
  const absl::Status read = admin.ExportState(
      given.name(), [&](std::string_view lines) { return (printed = Print(lines, "")) == Exit::kOk; });
  return read.ok() ? printed : Failed(read);
}

Exit Import(const StateFlags& given, const Admin& admin) {
  std::ifstream file;
  if (given.path != "-") file.open(given.path, std::ios::binary);
  if (file.fail()) return BadFile(absl::ErrnoToStatus(errno, given.path));
  const auto imported = admin.ImportState(given.name(), given.path == "-" ? std::cin : file, given.replace);
  if (!imported.ok()) return FailedInRows(imported.status(), given.path == "-" ? "(standard input)" : given.path);
  return given.admin.Show(*imported, absl::StrCat("imported ", imported->entries(), " entries"));
}

Exit Done(const StateFlags& given, const absl::Status& outcome, const std::string& text) {
  return outcome.ok() ? given.admin.Show(v1::Done(), text) : Failed(outcome);
}

}  // namespace

void AddState(flags::Command& program) {
  const auto given = std::make_shared<StateFlags>();
  const auto add = [&](flags::Command& parent, const std::string& name, const std::string& help,
                       Exit (*act)(const StateFlags&, const Admin&)) {
    flags::Command command = parent.Add(name, help);
    given->admin.AddTo(command);
    command.OnRun([given, act, on_each = name == "list"] {
      const auto on = [&](const Admin& admin) { return act(*given, admin); };
      return on_each ? given->admin.ForEachServer(on) : given->admin.ForOneServer(on);
    });
    return command;
  };
  flags::Command state = program.Add("state", "Lists, reads, exports, imports and drops stored states");
  const auto add_named = [&](const std::string& name, const std::string& help,
                             Exit (*act)(const StateFlags&, const Admin&)) {
    flags::Command command = add(state, name, help, act);
    command.Required("DEPLOYMENT.STATE", "A state", IntoMemberName(given->state));
    return command;
  };
  add(state, "list", "Lists the states, those of removed deployments too",
      [](const StateFlags& flags, const Admin& admin) {
        return flags.admin.Show(admin.ListStates(flags.state.deployment), Describe);
      })
      .Optional("DEPLOYMENT", "By default all", flags::Into(given->state.deployment));
  add_named("get", "Prints one entry", Get)
      .Remaining("KEY", "Each field of its key, as text or JSON", flags::Append(given->key));
  add_named("export", "Prints every entry, as JSON Lines", Export);
  flags::Command import = add_named("import", "Adds exported entries, all or none", Import);
  import.Optional("FILE", "By default standard input", flags::Into(given->path));
  import.Flag("--replace", "Empties the state first", given->replace);
  add(state, "drop", "Empties states, and forgets how far the streams that fed them had read",
      [](const StateFlags& flags, const Admin& admin) { return Done(flags, admin.DropState(flags.name()), "dropped"); })
      .Required("DEPLOYMENT[.STATE]", "One state, or all that a deployment has stored",
                IntoMemberName(given->state, true));

  add(program, "backup", "Copies a running server's deployments and state to a new data folder",
      [](const StateFlags& flags, const Admin& admin) {
        const std::string folder = std::filesystem::absolute(flags.path);
        return Done(flags, admin.Backup(folder), "backed up to " + folder);
      })
      .Required("FOLDER", "On the server's machine", flags::Into(given->path));
}

}  // namespace drpc::command
