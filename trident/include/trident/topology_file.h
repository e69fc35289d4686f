// Reads topology files. Link drpc::topology_file.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "trident/topology.h"

namespace trident {

inline constexpr size_t kMaxTopologyFileBytes = size_t{8} << 20;

struct TopologyFileOptions {
  // What errors call the file.
  std::string path = "topology.yaml";
  // Overrides of the file's `arguments`, as from --set. A name that the file neither declares nor uses is refused.
  std::map<std::string, std::string> arguments;
  // Answers ${env:NAME}. Without it no variable is set. The values are kept out of errors and explanations.
  std::function<std::optional<std::string>(const std::string& name)> environment;

  // Where relative paths start: those in the file, by default at `path`; and those that `arguments` give, by default in
  // the working folder.
  std::string folder;
  std::string working_folder;
  // If set, the entries of `files` are read from here, each at its UploadedPath.
  std::string uploaded_folder;
  // For the arguments that were given in another working folder.
  std::map<std::string, std::string> argument_folders;

  // As in FileSinkOptions.
  std::function<void(std::string_view)> standard_output;
};

struct TopologyFile {
  // The file's `name`, or else the stem of its path.
  std::string name;
  // The paths under `files`, as written.
  std::vector<std::string> files;
  Topology topology;
};

// Errors, from here and from compiling the topology, are INVALID_ARGUMENT and start with PATH:LINE.
absl::StatusOr<TopologyFile> ParseTopologyFile(std::string_view text, const TopologyFileOptions& options);

// Where an entry of `files` is kept in a deployment's folder: always inside it, and apart from any other entry.
std::string UploadedPath(const std::string& listed);

// Reads `options.path`, with the process's own environment unless `options` has one.
absl::StatusOr<TopologyFile> ReadTopologyFile(TopologyFileOptions options);

}  // namespace trident
