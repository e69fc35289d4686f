// Deployments and their versions on disk.
#pragma once

#include <atomic>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "drpc-server/data_dir.h"
#include "drpc-server/deployments/log.h"
#include "drpc/storage/deployment.pb.h"
#include "trident/engine.h"

namespace drpc {

// Unless a stored record lists it, it is removed once nothing runs from it.
class VersionFolder {
 public:
  VersionFolder(trident::Engine& engine, std::filesystem::path path) : engine_(engine), path_(std::move(path)) {}
  ~VersionFolder();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path files() const { return path_ / "files"; }

 private:
  friend class Storage;

  trident::Engine& engine_;
  std::filesystem::path path_;
  std::atomic<bool> listed_ = false;
};

// Runs `act`, and reports what it throws as a status.
absl::Status Guarded(const std::function<absl::Status()>& act);

// A deployment's record is one file, so that a change happens whole or not at all. Changes to one deployment must take
// turns. Methods throw std::filesystem::filesystem_error.
class Storage {
 public:
  Storage(DataDir& dir, trident::Engine& engine) : dir_(dir), engine_(engine) {}

  // Reads every record, and removes what a crash left behind. Call it first.
  std::map<std::string, storage::Deployment> Open();

  std::shared_ptr<VersionFolder> NewFolder();
  std::shared_ptr<VersionFolder> FolderOf(const storage::Version& version);
  // Makes the folder, with its files, fit to be listed.
  void Seal(const VersionFolder& folder, const v1::DeployRequest& request);
  static v1::DeployRequest RequestOf(const VersionFolder& folder);

  // A record with no versions is removed. `added` is the folder of a version that is new to it.
  void Replace(const std::string& name, const storage::Deployment& old, const storage::Deployment& record,
               const std::shared_ptr<VersionFolder>& added = nullptr);

  // Its record and its versions, if it has any.
  void CopyTo(const std::string& name, DataDir& backup);

  std::shared_ptr<Log> OpenLog(const std::string& name);
  // Where its streams put the rows that they skip; empty if nothing is kept.
  std::filesystem::path DeadLetterFolder(const std::string& name);

 private:
  DataDir& dir_;
  trident::Engine& engine_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<VersionFolder>> listed_;
};

}  // namespace drpc
