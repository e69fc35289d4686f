// Scripts with which shells complete a program's commands and flags.
#pragma once

#include <string>
#include <vector>

namespace drpc::flags {

// A program or one of its commands. A value called FILE, PATH, DIR or FOLDER is completed as a path, and one called
// a|b|c as one of those.
struct Outline {
  struct Option {
    // Without its dashes.
    std::string name;
    // Empty if it takes none.
    std::string value;
    std::string help;
  };

  std::string name;
  std::string help;
  std::vector<Option> options;
  std::vector<std::string> arguments;
  std::vector<Outline> commands;
};

// `shell` is bash, zsh or fish.
std::string CompletionScript(const std::string& shell, const Outline& program);

}  // namespace drpc::flags
