// What is sent to deploy a topology file or a program. Link drpc::admin.
#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "drpc/v1/admin.pb.h"

namespace drpc {

struct Bundle {
  // Checks the file, and takes from this process the environment variables that it uses and the data files that it
  // lists. Errors start with PATH:LINE, or with the path of a data file.
  static absl::StatusOr<Bundle> OfTopologyFile(const std::string& path,
                                               const std::map<std::string, std::string>& arguments = {});
  // `path` is an executable, or a folder or an archive that holds one.
  static absl::StatusOr<Bundle> OfProgram(const std::string& name, const std::filesystem::path& path,
                                          const std::map<std::string, std::string>& arguments = {});

  v1::DeployRequest request;
  // Null if no files go with it. An archive that was made for the bundle is deleted with its last copy.
  std::shared_ptr<const std::filesystem::path> archive;
};

}  // namespace drpc
