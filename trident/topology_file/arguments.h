#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "trident/topology_file.h"
#include "trident/topology_file/document.h"

namespace trident::yaml {

// A section of the file and a name in it, such as {"states", "counts"}. An empty one stands for all the rest.
using Part = std::pair<std::string, std::string>;

struct Substituted {
  // Those that tell one run of the job from another: those that it uses, even through a default or a state, and those
  // that nothing uses.
  std::map<std::string, std::string> ArgumentsOfJob(const std::string& job) const;

  NodePtr root;
  // Each argument that has a value, as it was given or declared.
  std::map<std::string, std::string> arguments;
  // The jobs that use an argument which has none, as their start may give it one.
  std::map<std::string, FileError> unready_jobs;
  // The arguments and states that each part names.
  std::map<Part, std::set<Part>> uses;
};

// Gives the document with each ${name} and ${env:NAME} written out, except in Lua code. A value that is nothing but
// one of these takes the argument's type. Sets `used_environment` before it reads any variable. Throws FileError.
//
// Nothing is written into the `query` of a map whose `type` is `sql`. Its `items` are the texts between its arguments,
// and those arguments, in turn.
Substituted Substitute(const NodePtr& root, const TopologyFileOptions& options, bool& used_environment);

// Hides every quoted text of an error that is not in the file itself, and so may have come from the environment.
std::string Redact(std::string_view cause, std::string_view file);

}  // namespace trident::yaml
