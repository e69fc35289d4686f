#include "client/flags/command_line.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>
#include <utility>
#include <vector>

#include "client/flags/completion.h"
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

void ShowExamples(CLI::App& app, const std::string& words, const std::vector<Example>& examples) {
  constexpr size_t kMostOfGroup = 4;
  const std::vector<CLI::App*> commands = app.get_subcommands([](CLI::App* /*command*/) { return true; });
  std::string footer;
  size_t shown = 0;
  for (const auto& [purpose, line] : examples) {
    if ((line + ' ').starts_with(words + ' ') && (commands.empty() || ++shown <= kMostOfGroup))
      footer.append("\n  # ").append(purpose).append("\n  ").append(line);
  }
  if (!footer.empty()) app.footer("Examples:" + footer + "\n");
  for (CLI::App* command : commands) ShowExamples(*command, words + ' ' + command->get_name(), examples);
}

Outline OutlineOf(const CLI::App& app) {
  Outline outline{.name = app.get_name(), .help = app.get_description()};
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_positional()) {
      const std::string choices = option->get_type_name();
      outline.arguments.push_back(choices.empty() ? option->get_name(true) : choices);
      continue;
    }
    const std::string value = option->get_items_expected_max() == 0 ? "" : option->get_type_name();
    for (const std::string& name : option->get_lnames())
      outline.options.push_back({name, value, option->get_description()});
  }
  for (const CLI::App* command : app.get_subcommands(nullptr)) outline.commands.push_back(OutlineOf(*command));
  return outline;
}

constexpr const char* kShells = "bash|zsh|fish";
constexpr const char* kCompletionHelp = "Prints a script that completes commands and flags in that shell";

}  // namespace

struct Command::Program {
  CLI::App app;
  std::function<Exit()> chosen;
  std::string shell;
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

void Command::AddExamples(const std::vector<Example>& examples) { ShowExamples(*app_, app_->get_name(), examples); }

Setter Command::IntoCompletion() { return IntoChoice(program_->shell, {"bash", "zsh", "fish"}); }

void Command::AddCompletionCommand() {
  AddOption(*Add("completion", kCompletionHelp).app_, "SHELL", "Your shell", IntoCompletion())
      ->required()
      ->type_name(kShells);
}

void Command::AddCompletionOption() { Option("--completion", kShells, kCompletionHelp, IntoCompletion()); }

int Command::Main(int argc, char** argv) {
  try {
    app_->parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app_->exit(help);
  } catch (const CLI::ParseError& error) {
    std::cerr << app_->get_name() << ": " << Explain(*app_, error) << "\nRun with --help for more information.\n";
    return static_cast<int>(Exit::kWrongUse);
  }
  if (program_->shell.empty()) return static_cast<int>(program_->chosen());
  std::cout << CompletionScript(program_->shell, OutlineOf(*app_)) << std::flush;
  return static_cast<int>(std::cout ? Exit::kOk : Exit::kFailed);
}

}  // namespace drpc::flags
