// A program's commands and flags. Only command_line.cc includes CLI11, whose header is slow to compile.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "client/flags/setter.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace drpc::flags {

enum class Exit : uint8_t { kOk = 0, kFailed = 1, kWrongUse = 2 };

struct Example {
  std::string purpose;
  // It starts with the names of the program and the command.
  std::string line;
};

// A handle to a program or to one of its commands.
class Command {
 public:
  Command(const std::string& program, const std::string& help);

  // A command that has others needs one of them to be named.
  Command Add(const std::string& name, const std::string& help);

  // Positional arguments, in order.
  void Required(const std::string& name, const std::string& help, Setter setter);
  void Optional(const std::string& name, const std::string& help, Setter setter);
  // All that are left; `setter` is called for each.
  void Remaining(const std::string& name, const std::string& help, Setter setter);
  // `setter` is called for each time that the option is given.
  void Option(const std::string& name, const std::string& value_name, const std::string& help, Setter setter);
  void Flag(const std::string& name, const std::string& help, bool& given);

  // What the command does. Let it own the variables that the setters refer to.
  void OnRun(std::function<Exit()> run);

  // Once all commands are added: shows each example in the help of its command, and the first few in that of its group.
  void AddExamples(const std::vector<Example>& examples);

  // `completion SHELL`, or for a program without commands `--completion SHELL`, prints a script for that shell.
  void AddCompletionCommand();
  void AddCompletionOption();

  // Parses, runs the command that was named, and returns the exit status.
  int Main(int argc, char** argv);

 private:
  struct Program;

  Command(std::shared_ptr<Program> program, CLI::App* app);

  // Makes the program print the script of the shell that it is given.
  Setter IntoCompletion();

  std::shared_ptr<Program> program_;
  CLI::App* app_;
};

}  // namespace drpc::flags
