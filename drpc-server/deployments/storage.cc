#include "drpc-server/deployments/storage.h"

#include <algorithm>
#include <fstream>
#include <stdexcept>

#include "drpc-server/gateway/secret.h"
#include "trident/error.h"

namespace drpc {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRequestFile = "request.pb";

[[noreturn]] void Damaged(const fs::path& path) {
  throw fs::filesystem_error("", path, std::make_error_code(std::errc::bad_message));
}

template <typename Message>
Message Parse(const fs::path& path) {
  Message message;
  std::ifstream file(path, std::ios::binary);
  if (!file) throw fs::filesystem_error("", path, std::error_code(errno, std::generic_category()));
  if (!message.ParseFromIstream(&file)) Damaged(path);
  return message;
}

}  // namespace

absl::Status Guarded(const std::function<absl::Status()>& act) try {
  return act();
} catch (const fs::filesystem_error& error) {
  const bool damaged = error.code() == std::errc::bad_message;
  return absl::FailedPreconditionError(error.path1().string() + ": " +
                                       (damaged ? "the file is damaged" : error.code().message()));
} catch (const trident::Error& error) {
  return {error.code(), error.what()};
} catch (const std::exception& error) {
  return absl::FailedPreconditionError(error.what());
}

VersionFolder::~VersionFolder() {
  if (listed_) return;
  // The last call of an old version may end on a thread that must not block.
  engine_.Offload([path = path_] {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  });
}

std::map<std::string, storage::Deployment> Storage::Open() {
  std::map<std::string, storage::Deployment> records;
  if (dir_.temporary()) return records;
  const fs::path versions = dir_.Folder("versions");
  for (const fs::path& path : fs::directory_iterator(dir_.Folder("deployments"))) {
    if (path.extension() != ".pb") continue;
    const auto& record = records[path.stem()] = Parse<storage::Deployment>(path);
    const auto is_current = [&](const storage::Version& version) {
      return version.shown().number() == record.current();
    };
    if (std::ranges::none_of(record.versions(), is_current)) Damaged(path);
    for (const storage::Version& version : record.versions()) {
      auto& folder = listed_[version.folder()] = std::make_shared<VersionFolder>(engine_, versions / version.folder());
      folder->listed_ = true;
    }
  }
  for (const fs::path& path : fs::directory_iterator(versions)) {
    if (!listed_.contains(path.filename())) fs::remove_all(path);
  }
  return records;
}

std::shared_ptr<VersionFolder> Storage::NewFolder() {
  auto folder = std::make_shared<VersionFolder>(engine_, dir_.Folder("versions") / NewSecret());
  fs::create_directory(folder->path());
  return folder;
}

std::shared_ptr<VersionFolder> Storage::FolderOf(const storage::Version& version) {
  const std::lock_guard lock(mutex_);
  return listed_.at(version.folder());
}

void Storage::Seal(const VersionFolder& folder, const v1::DeployRequest& request) {
  dir_.SyncTree(folder.path());
  dir_.Write(folder.path() / kRequestFile, request.SerializeAsString());
}

v1::DeployRequest Storage::RequestOf(const VersionFolder& folder) {
  return Parse<v1::DeployRequest>(folder.path() / kRequestFile);
}

void Storage::Replace(const std::string& name, const storage::Deployment& old, const storage::Deployment& record,
                      const std::shared_ptr<VersionFolder>& added) {
  if (old.versions().empty() && record.versions().empty()) return;
  // Before the write, which may reach the disk though it fails. The next start removes a folder that is not listed.
  if (added != nullptr) added->listed_ = true;
  const fs::path file = dir_.Folder("deployments") / (name + ".pb");
  if (record.versions().empty()) {
    dir_.Remove(file);
  } else {
    dir_.Write(file, record.SerializeAsString());
  }
  const std::lock_guard lock(mutex_);
  if (added != nullptr) listed_[added->path().filename()] = added;
  for (const storage::Version& version : old.versions()) {
    if (std::ranges::count(record.versions(), version.folder(), &storage::Version::folder) > 0) continue;
    listed_.extract(version.folder()).mapped()->listed_ = false;
  }
}

void Storage::CopyTo(const std::string& name, DataDir& backup) {
  const fs::path file = dir_.Folder("deployments") / (name + ".pb");
  if (!fs::exists(file)) return;
  fs::copy_file(file, backup.Folder("deployments") / file.filename());
  const auto record = Parse<storage::Deployment>(file);
  for (const storage::Version& version : record.versions()) {
    fs::copy(FolderOf(version)->path(), backup.Folder("versions") / version.folder(),
             fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
}

fs::path Storage::DeadLetterFolder(const std::string& name) {
  return dir_.temporary() ? "" : dir_.Folder("dead-letters") / name;
}

std::shared_ptr<Log> Storage::OpenLog(const std::string& name) {
  return std::make_shared<Log>(dir_.temporary() ? "" : dir_.Folder("logs") / (name + ".log"));
}

}  // namespace drpc
