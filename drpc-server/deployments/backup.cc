// A copy of a running server's data folder.
#include <set>

#include "absl/cleanup/cleanup.h"
#include "client/files/file.h"
#include "drpc-server/deployments/deployments.h"
#include "drpc-server/gateway/secret.h"
#include "trident/state/store.h"
#include "trident/text.h"

namespace drpc {

namespace fs = std::filesystem;

absl::Status Deployments::Backup(const fs::path& folder) {
  if (dir_.temporary()) return absl::FailedPreconditionError("the server has no data folder");
  return Guarded([&] {
    const fs::path target = folder.has_filename() ? folder : folder.parent_path();
    const fs::path own = dir_.Folder("state").parent_path();
    if (!target.is_absolute() || (fs::exists(target) && !fs::is_empty(target)) ||
        (fs::weakly_canonical(target) / "").string().starts_with((own / "").string())) {
      return absl::InvalidArgumentError(trident::Quote(folder.string()) +
                                        " must be a full path, to a new or empty folder outside the data folder");
    }
    // Under another name until it is whole.
    const fs::path draft = fs::path(target) += ".partial-" + NewSecret();
    const absl::Cleanup tidy = [&] {
      std::error_code ignored;
      fs::remove_all(draft, ignored);
    };
    if (std::error_code error; !fs::create_directories(draft, error)) {
      return absl::FailedPreconditionError("the server cannot make " + target.string() + ": " + error.message());
    }
    absl::StatusOr<std::unique_ptr<DataDir>> copy = DataDir::Open(draft);
    if (!copy.ok()) return copy.status();
    if (fs::exists(own / files::kAdminTokenFile))
      fs::copy_file(own / files::kAdminTokenFile, draft / files::kAdminTokenFile);

    const std::vector<std::string> with_state = stores_.Names();
    std::set<std::string> names(with_state.begin(), with_state.end());
    for (const v1::Deployment& deployment : List()) names.insert(deployment.name());
    for (const std::string& name : names) {
      // In its turn, so that its versions and its state agree.
      const auto copied = TakeTurn(name, [&](Deployment& /*deployment*/) {
        storage_.CopyTo(name, **copy);
        if (fs::exists(own / "state" / name)) stores_.Of(name)->CopyTo((*copy)->Folder("state") / name);
        return absl::OkStatus();
      });
      if (!copied.ok()) return copied.status();
    }
    dir_.SyncTree(draft);
    fs::rename(draft, target);
    dir_.Sync(target.parent_path());
    return absl::OkStatus();
  });
}

}  // namespace drpc
