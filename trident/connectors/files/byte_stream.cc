#include "trident/connectors/files/byte_stream.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <vector>

namespace trident::files {
namespace {

constexpr size_t kOverlap = 256;
constexpr size_t kMostKept = size_t{4} << 20;
constexpr int kPipeBytes = 1 << 20;
constexpr int kStopCheckMilliseconds = 50;

// Each read takes the last bytes of the one before again, to see that they are still there. Mapping the file would
// save a copy, but turn a truncation into a signal.
class FileStream : public ByteStream {
 public:
  FileStream(std::shared_ptr<File> file, uint64_t start) : file_(std::move(file)), offset_(start) {}

  size_t Read(std::span<char> to) override {
    std::array<char, kOverlap> again;
    const std::array<iovec, 2> parts = {{{again.data(), last_.size()}, {to.data(), to.size()}}};
    const ssize_t read = preadv(file_->descriptor(), parts.data(), parts.size(), offset_ - last_.size());
    if (read < 0) ThrowSystemError("read", file_->path());
    if (std::string_view(again.data(), std::min<size_t>(read, last_.size())) != last_) {
      throw Rewritten(file_->path() + ": the file was truncated or rewritten while it was read");
    }
    const size_t size = read - last_.size();
    KeepLast(last_, {to.data(), size}, kOverlap);
    offset_ += size;
    return size;
  }

  void Skip(uint64_t bytes) override {
    offset_ += bytes;
    last_.clear();
  }

  uint64_t consumed() const override { return offset_; }

 private:
  std::shared_ptr<File> file_;
  uint64_t offset_;
  std::string last_;
};

class TextStream : public ByteStream {
 public:
  explicit TextStream(std::string_view text) : text_(text) {}

  size_t Read(std::span<char> to) override {
    const size_t size = text_.copy(to.data(), to.size(), offset_);
    offset_ += size;
    return size;
  }

  uint64_t consumed() const override { return offset_; }

 private:
  std::string_view text_;
  size_t offset_ = 0;
};

}  // namespace

void KeepLast(std::string& last, std::string_view more, size_t bytes) {
  more.remove_prefix(more.size() - std::min(more.size(), bytes));
  last.erase(0, last.size() - std::min(last.size(), bytes - more.size())).append(more);
}

void ByteStream::Skip(uint64_t bytes) {
  std::vector<char> ignored(std::min<uint64_t>(bytes, 1 << 16));
  for (size_t size = 1; bytes > 0 && size > 0; bytes -= size) {
    size = Read({ignored.data(), std::min<uint64_t>(bytes, ignored.size())});
  }
}

std::unique_ptr<ByteStream> StreamOfFile(std::shared_ptr<File> file, uint64_t start) {
  return std::make_unique<FileStream>(std::move(file), start);
}

std::unique_ptr<ByteStream> StreamOfText(std::string_view text) { return std::make_unique<TextStream>(text); }

class Pipe::Stream : public ByteStream {
 public:
  Stream(std::shared_ptr<Pipe> pipe, std::function<bool()> stopping)
      : pipe_(std::move(pipe)), stopping_(std::move(stopping)) {}

  size_t Read(std::span<char> to) override {
    const std::lock_guard lock(pipe_->mutex_);
    const size_t size = offset_ < pipe_->kept_.size() ? pipe_->kept_.copy(to.data(), to.size(), offset_) : Draw(to);
    offset_ += size;
    return size;
  }

  bool dry() const override {
    const std::lock_guard lock(pipe_->mutex_);
    return offset_ == pipe_->size_ && !pipe_->ended_ && !Readable(0);
  }

  uint64_t consumed() const override { return offset_; }

 private:
  bool Readable(int milliseconds) const {
    pollfd input{pipe_->file_->descriptor(), POLLIN};
    return poll(&input, 1, milliseconds) > 0;
  }

  size_t Draw(std::span<char> to) {
    const File& file = *pipe_->file_;
    if (offset_ != pipe_->size_) {
      throw Error(absl::StatusCode::kFailedPrecondition,
                  file.path() + ": a pipe cannot be read twice; save it to a file, or give the step a `chunk`");
    }
    while (!pipe_->ended_) {
      if (stopping_ && stopping_()) throw Error(absl::StatusCode::kCancelled, file.path() + ": reading was stopped");
      if (!Readable(kStopCheckMilliseconds)) continue;
      const ssize_t size = read(file.descriptor(), to.data(), to.size());
      if (size > 0) {
        if (pipe_->size_ < kMostKept) pipe_->kept_.append(to.data(), size);
        pipe_->size_ += size;
        return size;
      }
      if (size < 0 && errno != EINTR && errno != EAGAIN) ThrowSystemError("read", file.path());
      pipe_->ended_ = size == 0;
    }
    return 0;
  }

  std::shared_ptr<Pipe> pipe_;
  std::function<bool()> stopping_;
  uint64_t offset_ = 0;
};

std::unique_ptr<ByteStream> Pipe::Open(std::function<bool()> stopping) {
  const std::lock_guard lock(mutex_);
  if (file_ == nullptr) {
    file_ = path_ == "-" ? File::Duplicate(STDIN_FILENO, kStandardInput) : File::Open(path_, O_RDONLY | O_NONBLOCK);
    start_ = lseek(file_->descriptor(), 0, SEEK_CUR);
    fcntl(file_->descriptor(), F_SETPIPE_SZ, kPipeBytes);
  }
  if (file_->state().regular()) return StreamOfFile(file_, start_);
  return std::make_unique<Stream>(shared_from_this(), std::move(stopping));
}

}  // namespace trident::files
