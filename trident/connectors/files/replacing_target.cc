// A job's output. It grows under a hidden name in the same folder, so that a rename can show it whole.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "trident/connectors/files/parts.h"
#include "trident/connectors/files/record.h"
#include "trident/connectors/files/target.h"

namespace trident::files {
namespace {

// Leaves room in a file's name for what Hidden adds.
constexpr size_t kLongestName = 160;
constexpr uint64_t kWriteBackBytes = uint64_t{8} << 20;

void Rename(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) ThrowSystemError("replace", to);
  SyncFolderOf(to);
}

class Replacing : public Target {
 public:
  Replacing(const std::string& path, const SinkContext& context) : context_(context) {
    // A link stays one, and its target is replaced.
    std::error_code unresolved;
    path_ = std::filesystem::weakly_canonical(path, unresolved);
    if (unresolved) path_ = path;
    if (context.saved.empty()) {
      token_ = NewToken();
      if (context.partitions > 1) DropPart(Part(context.partition));
      return;
    }
    RecordReader record(context.saved);
    token_ = record.Number();
    size_ = committed_ = record.Number();
  }

  ~Replacing() override {
    if (file_.get() != nullptr && (committed_ == 0 || !context_.durable)) unlink(file_->path().c_str());
  }

  void Begin(const BatchInfo& /*batch*/) override {
    if (file_.get() == nullptr && !Open()) ThrowGone();
  }

  bool at_start() const override { return size_ == 0 && context_.partition == 0; }

  void Append(std::string_view bytes) override {
    file_->Write(bytes);
    size_ += bytes.size();
    // The disk works beside us, so that little is left for the sync.
    if (size_ / kWriteBackBytes != (size_ - bytes.size()) / kWriteBackBytes) {
      sync_file_range(file_->descriptor(), 0, size_ - size_ % kWriteBackBytes, SYNC_FILE_RANGE_WRITE);
    }
  }

  std::string Commit() override {
    committed_ = size_;
    return Record(token_, size_);
  }

  void Abort() override {
    if (file_.get() != nullptr) file_->Truncate(size_ = committed_);
  }

  void Sync() override {
    if (context_.durable) file_.Sync();
  }

  void Finish(std::string_view empty) override {
    const bool parts = context_.partitions > 1;
    if (file_.get() != nullptr || Open()) {
      if (at_start()) Append(empty);
      if (is_unnamed_part()) {
        HoldPart(Part(context_.partition), file_.get());
        file_.Set(nullptr);
      } else {
        Publish(parts ? Part(context_.partition) : path_);
      }
    } else if (!WasFinished()) {
      ThrowGone();
    }
    if (parts) Join();
  }

 private:
  bool is_unnamed_part() const { return context_.partitions > 1 && !context_.durable; }

  std::string Hidden(std::string_view ending) const {
    return Cat(FolderOf(path_), "/.", NameOf(path_).substr(0, kLongestName), ".", ending);
  }

  std::string Part(size_t partition) const {
    return Hidden(Cat(Digest(context_.run), ".", partition + 1, "-of-", context_.partitions));
  }

  std::string Partial() const { return Hidden(Cat(token_, ".partial")); }

  // Whether the rows have gone on to a part, or to the output, rather than been lost.
  bool WasFinished() const {
    const std::optional<FileState> shown = StateOf(path_);
    if (context_.partitions == 1) return shown && shown->size == size_;
    return OpenPart(Part(context_.partition)) != nullptr || (context_.durable && shown && shown->size >= size_);
  }

  // False if rows have been committed, and their file is gone.
  bool Open() {
    if (committed_ == 0) {
      Create(context_.durable || is_unnamed_part());
      if (is_unnamed_part()) unlink(Partial().c_str());
      return true;
    }
    std::shared_ptr<File> file = File::OpenIfThere(Partial(), O_WRONLY | O_APPEND | O_NOFOLLOW);
    if (file == nullptr) return false;
    if (file->state().size < committed_) ThrowGone();
    file->Truncate(committed_);
    file_.Set(std::move(file));
    return true;
  }

  // Without its `own_name` it takes the first that no sink is using, and so reuses what a killed process has left.
  void Create(bool own_name) {
    MakeFolderOf(path_);
    for (size_t slot = 0; file_.get() == nullptr; ++slot) {
      const std::string name = own_name ? Partial() : Hidden(Cat(slot, ".tmp"));
      std::shared_ptr<File> file = File::Open(name, O_RDWR | O_CREAT | O_APPEND | O_NOFOLLOW);
      if (own_name || (file->TryLock() && file->IsAt(name))) file_.Set(std::move(file));
    }
    if (const std::optional<FileState> old = StateOf(path_)) fchmod(file_->descriptor(), (old->mode & 0777) | 0600);
    file_->Truncate(size_ = 0);
    if (own_name && context_.durable) SyncFolderOf(path_);
  }

  void Publish(const std::string& name) {
    file_->Sync();
    Rename(file_->path(), name);
    file_.Set(nullptr);
  }

  // The partition that finishes last finds all the parts.
  void Join() {
    const std::shared_ptr<File> first = OpenPart(Part(0));
    if (first == nullptr) return;
    if (flock(first->descriptor(), LOCK_EX) != 0) ThrowSystemError("lock", first->path());
    for (size_t partition = 0; partition < context_.partitions; ++partition) {
      if (OpenPart(Part(partition)) == nullptr) return;
    }
    committed_ = 0;
    Create(false);
    for (size_t partition = 0; partition < context_.partitions; ++partition) {
      const std::shared_ptr<File> part = OpenPart(Part(partition));
      for (uint64_t at = 0, size = part->state().size; at < size; at += kCopyBytes)
        Append(part->ReadAt(at, kCopyBytes));
    }
    Publish(path_);
    for (size_t partition = 0; partition < context_.partitions; ++partition) DropPart(Part(partition));
  }

  [[noreturn]] void ThrowGone() const {
    throw Error(absl::StatusCode::kFailedPrecondition,
                Cat(path_, ": the rows written so far, in ", Partial(), ", are gone; start the job afresh"));
  }

  static constexpr size_t kCopyBytes = 100'000;

  const SinkContext& context_;
  std::string path_;
  uint64_t token_ = 0;
  SyncedFile file_;
  uint64_t size_ = 0;
  uint64_t committed_ = 0;
};

}  // namespace

std::unique_ptr<Target> ReplacingTarget(const std::string& path, const SinkContext& context) {
  return std::make_unique<Replacing>(path, context);
}

}  // namespace trident::files
