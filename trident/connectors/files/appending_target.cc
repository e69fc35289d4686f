// A stream's output. After a crash it takes back the rows that were not committed, and must tell those from whatever
// else is in the file. So before each write it notes, in an extended attribute of the file, which bytes will be its
// own.
#include <fcntl.h>
#include <sys/xattr.h>

#include <array>
#include <cerrno>

#include "trident/connectors/files/codecs.h"
#include "trident/connectors/files/record.h"
#include "trident/connectors/files/target.h"

namespace trident::files {
namespace {

constexpr const char* kAttribute = "user.drpc.sink";
constexpr size_t kComparedBytes = 256;

// An unbroken run of bytes that one sink has written.
struct Run {
  static Run Read(std::string_view text) {
    RecordReader record(text);
    return {record.Number(), record.Number(), record.Number(), record.Number(), record.Number(), record.Number()};
  }
  std::string ToRecord() const { return Record(token, number, start, end, head_bytes, head); }

  uint64_t token = 0;
  // Counts the sink's runs.
  uint64_t number = 0;
  uint64_t start = 0;
  uint64_t end = 0;
  // The digest of its first few bytes.
  uint64_t head_bytes = 0;
  uint64_t head = 0;
};

class Appending : public Target {
 public:
  Appending(std::string path, const SinkContext& context)
      : path_(std::move(path)),
        context_(context),
        run_(context.saved.empty() ? Run{NewToken()} : Run::Read(context.saved)) {
    if (context.saved.empty() || !StateOf(path_)) return;
    Open();
    Recover();
  }

  void Begin(const BatchInfo& batch) override {
    // The file may have been rotated away.
    if (file_.get() == nullptr || !file_->IsAt(path_)) Open();
    alone_ = batch.exactly_once && context_.partitions == 1;
  }

  bool at_start() const override { return file_->state().size == 0; }

  void Append(std::string_view bytes) override {
    const std::unique_lock turn = alone_ ? std::unique_lock<std::mutex>() : std::unique_lock(sharing);
    if (alone_ && !locked_) locked_ = file_->TryLock();
    // A sink that has the same token is this one before a restart, and writes no more.
    if (alone_ && !locked_ && Claimed().token != run_.token) {
      throw Error(absl::StatusCode::kFailedPrecondition,
                  path_ + ": another sink is writing this file; give each its own `path`");
    }
    if (uint64_t size = file_->state().size; !running_ || size != run_.end || run_.end < run_.start + run_.head_bytes) {
      if (size > 0 && CompressionOf(path_) == Compression::kNone && file_->ReadAt(size - 1, 1) != "\n") {
        file_->Write("\n");
        ++size;
      }
      const std::string_view head = bytes.substr(0, kComparedBytes);
      run_ = {run_.token, run_.number + 1, size, size, head.size(), Digest(head)};
      running_ = true;
      batch_start_.reset();
    }
    if (!batch_start_) batch_start_ = run_.end;
    run_.end += bytes.size();
    Claim();
    file_->Write(bytes);
  }

  std::string Commit() override {
    batch_start_.reset();
    return run_.ToRecord();
  }

  void Abort() override {
    if (batch_start_) TakeBack(*std::exchange(batch_start_, std::nullopt));
  }

  void Sync() override { file_.Sync(); }

  void Finish(std::string_view empty) override {
    Begin({.exactly_once = false});
    if (at_start()) file_->Write(empty);
  }

 private:
  void Open() {
    file_.Sync();
    MakeFolderOf(path_);
    file_.Set(File::Open(path_, O_RDWR | O_CREAT | O_APPEND));
    SyncFolderOf(path_);
    locked_ = running_ = false;
  }

  // The last run that any sink began. Where files have no attributes, all that follows our own is taken for part of it.
  Run Claimed() const {
    std::array<char, 256> value;
    const ssize_t size = fgetxattr(file_->descriptor(), kAttribute, value.data(), value.size());
    if (size >= 0) return Run::Read({value.data(), static_cast<size_t>(size)});
    if (errno != ENOTSUP) return {};
    Run all = run_;
    all.end = std::max(all.end, file_->state().size);
    return all;
  }

  void Recover() {
    const Run claimed = Claimed();
    if (claimed.token != run_.token || claimed.number < run_.number || claimed.head_bytes == 0) return;
    // A crash may have cut short the very first write.
    const std::string head = file_->ReadAt(claimed.start, claimed.head_bytes);
    if (head.size() == claimed.head_bytes && Digest(head) != claimed.head) return;
    const uint64_t committed = claimed.number > run_.number ? claimed.start : run_.end;
    run_ = claimed;
    running_ = true;
    TakeBack(committed);
  }

  // Cuts the run back to `end`, unless someone else has written after it.
  void TakeBack(uint64_t end) {
    const std::lock_guard turn(sharing);
    const uint64_t size = file_->state().size;
    if (end < run_.end && size > run_.end && context_.log) {
      context_.log(Cat(path_, ": bytes ", end, " to ", run_.end,
                       " hold rows that will be written again; they stay, as someone else has appended to them"));
    }
    if (size > end && size <= run_.end) file_->Truncate(end);
    run_.end = end;
    Claim();
  }

  void Claim() const {
    const std::string value = run_.ToRecord();
    if (fsetxattr(file_->descriptor(), kAttribute, value.data(), value.size(), 0) != 0 && errno != ENOTSUP) {
      ThrowSystemError("write", path_);
    }
  }

  // Sinks that may share a file take turns.
  static inline std::mutex sharing;

  std::string path_;
  const SinkContext& context_;
  SyncedFile file_;
  // Rows can be taken back only from the end of a file, so exactly once needs it for itself.
  bool alone_ = true;
  bool locked_ = false;
  Run run_;
  // Whether the run is in this file.
  bool running_ = false;
  // Empty until the batch has written something.
  std::optional<uint64_t> batch_start_;
};

}  // namespace

std::unique_ptr<Target> AppendingTarget(const std::string& path, const SinkContext& context) {
  return std::make_unique<Appending>(path, context);
}

}  // namespace trident::files
