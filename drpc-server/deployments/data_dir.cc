#include "drpc-server/deployments/data_dir.h"

#include <string>

namespace drpc {

absl::Status PrepareDataDir(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  const auto refuse = [&](const std::string& why) {
    return absl::FailedPreconditionError("cannot use " + path.string() + " as the data folder: " + why);
  };
  try {
    fs::create_directories(path);
    // Such as /tmp, which mode 0700 would take away from everyone else.
    if ((fs::status(path).permissions() & fs::perms::sticky_bit) != fs::perms::none) {
      return refuse("it is shared between users; name a folder inside it");
    }
    fs::permissions(path, fs::perms::owner_all);
  } catch (const fs::filesystem_error& error) {
    return refuse(error.code().message());
  }
  return absl::OkStatus();
}

}  // namespace drpc
