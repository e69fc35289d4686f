#include "client/flags/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>
#include <utility>
#include <vector>

#include "trident/text.h"

namespace drpc::flags {
namespace {

CLI::Option* AddOption(CLI::App& app, const std::string& name, const std::string& help, Setter setter) {
  const auto set = [name, setter = std::move(setter)](const CLI::results_t& values) {
    for (const std::string& value : values) {
      const absl::Status status = setter(value);
      if (!status.ok()) throw CLI::ValidationError(name, std::string(status.message()));
    }
    return true;
  };
  return app.add_option(name, set, help);
}

// CLI11 says only that a command is required.
std::string Explain(const CLI::App& program, const CLI::ParseError& error) {
  const CLI::App* app = &program;
  while (!app->get_subcommands().empty()) app = app->get_subcommands().front();
  std::vector<std::string> commands;
  for (const CLI::App* command : app->get_subcommands(nullptr)) commands.push_back(command->get_name());
  const std::vector<std::string> unknown = app->remaining();
  if (commands.empty() || unknown.empty()) return error.what();
  return "no command " + trident::Quote(unknown.front()) + trident::Suggest(unknown.front(), commands);
}

}  // namespace

struct Command::Program {
  CLI::App app;
  std::function<Exit()> chosen;
};

Command::Command(const std::string& program, const std::string& help)
    : program_(std::make_shared<Program>()), app_(&program_->app) {
  app_->name(program)->description(help)->set_version_flag("--version", program + " " DRPC_VERSION);
  app_->get_formatter()->column_width(34);
}

Command::Command(std::shared_ptr<Program> program, CLI::App* app) : program_(std::move(program)), app_(app) {}

Command Command::Add(const std::string& name, const std::string& help) {
  return {program_, app_->require_subcommand(1)->add_subcommand(name, help)};
}

void Command::Required(const std::string& name, const std::string& help, Setter setter) {
  AddOption(*app_, name, help, std::move(setter))->required();
}

void Command::Optional(const std::string& name, const std::string& help, Setter setter) {
  AddOption(*app_, name, help, std::move(setter));
}

void Command::Remaining(const std::string& name, const std::string& help, Setter setter) {
  AddOption(*app_, name, help, std::move(setter))->expected(0, -1)->allow_extra_args()->take_all();
}

void Command::Option(const std::string& name, const std::string& value_name, const std::string& help, Setter setter) {
  AddOption(*app_, name, help, std::move(setter))->type_name(value_name)->take_all();
}

void Command::Flag(const std::string& name, const std::string& help, bool& given) { app_->add_flag(name, given, help); }

void Command::OnRun(std::function<Exit()> run) {
  app_->callback([program = program_.get(), run = std::move(run)] { program->chosen = run; });
}

int Command::Main(int argc, char** argv) {
  try {
    app_->parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app_->exit(help);
  } catch (const CLI::ParseError& error) {
    std::cerr << app_->get_name() << ": " << Explain(*app_, error) << "\nRun with --help for more information.\n";
    return static_cast<int>(Exit::kWrongUse);
  }
  return static_cast<int>(program_->chosen());
}

}  // namespace drpc::flags
