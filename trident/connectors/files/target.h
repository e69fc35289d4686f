// Where a sink's bytes go. The calls are those of StreamSink.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <string_view>

#include "trident/connectors/files/file.h"
#include "trident/sink.h"

namespace trident::files {

class Target {
 public:
  virtual ~Target() = default;

  virtual void Begin(const BatchInfo& /*batch*/) {}
  // Whether the next bytes will be the first of the whole output.
  virtual bool at_start() const = 0;
  // Whole rows.
  virtual void Append(std::string_view bytes) = 0;
  virtual void AppendWithHeader(std::string_view header, std::string_view bytes) {
    Append(std::string(header).append(bytes));
  }
  virtual std::string Commit() { return ""; }
  virtual void Abort() {}
  virtual void Sync() {}
  // `empty` is what an output without rows holds.
  virtual void Finish(std::string_view empty) = 0;
};

// Tells one sink's bytes from any other's. It is made once, and then saved with each batch.
inline uint64_t NewToken() {
  std::random_device random;
  return uint64_t{random()} << 16 ^ random();
}

// A job's: a hidden file, which takes the place of `path` at Finish.
std::unique_ptr<Target> ReplacingTarget(const std::string& path, const SinkContext& context);
// A stream's.
std::unique_ptr<Target> AppendingTarget(const std::string& path, const SinkContext& context);

// What the direct targets of one spec share, so that partitions and restarts write one header between them.
struct DirectOutput {
  // If set, it stands in for the process's.
  std::function<void(std::string_view)> standard_output;
  std::mutex mutex;
  std::optional<std::string> started_run;
};
// Standard output for "-", or a pipe or a device.
std::unique_ptr<Target> DirectTarget(const std::string& path, const SinkContext& context,
                                     std::shared_ptr<DirectOutput> output);

// The file that a target writes, for the thread that syncs it.
class SyncedFile {
 public:
  void Set(std::shared_ptr<File> file) {
    const std::lock_guard lock(mutex_);
    file_ = std::move(file);
  }
  // For the thread that sets it.
  const std::shared_ptr<File>& get() const { return file_; }
  File* operator->() const { return file_.get(); }

  void Sync() {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<File> file = file_;
    lock.unlock();
    if (file != nullptr) file->Sync();
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<File> file_;
};

}  // namespace trident::files
