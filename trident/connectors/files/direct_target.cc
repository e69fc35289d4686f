// Standard output, a pipe or a device, where nothing can be taken back.
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "absl/cleanup/cleanup.h"
#include "trident/connectors/files/target.h"
#include "trident/error.h"

namespace trident::files {
namespace {

constexpr int kStopCheckMilliseconds = 50;

// A reader that has gone is an error of the sink's, and must not end a process that embeds it.
ssize_t WriteWithoutSignal(const File& file, std::string_view bytes) {
  sigset_t broken;
  sigset_t before;
  sigemptyset(&broken);
  sigaddset(&broken, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken, &before);
  const absl::Cleanup unblock = [&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); };
  const ssize_t size = write(file.descriptor(), bytes.data(), bytes.size());
  const int error = errno;
  const timespec at_once{};
  sigtimedwait(&broken, nullptr, &at_once);
  errno = error;
  return size;
}

class Direct : public Target {
 public:
  Direct(std::string path, const SinkContext& context, std::shared_ptr<DirectOutput> output)
      : path_(std::move(path)), context_(context), output_(std::move(output)) {}

  bool at_start() const override { return !started_; }

  void Append(std::string_view bytes) override { AppendWithHeader("", bytes); }

  void AppendWithHeader(std::string_view header, std::string_view bytes) override {
    static std::mutex standard_output;
    const std::lock_guard lock(path_ == "-" && !output_->standard_output ? standard_output : output_->mutex);
    if (context_.partitions == 1 || std::exchange(output_->started_run, context_.run) != context_.run) {
      Write(header);
    }
    started_ = true;
    Write(bytes);
  }

  void Finish(std::string_view empty) override {
    if (!started_) AppendWithHeader(empty, "");
  }

 private:
  void Write(std::string_view bytes) {
    if (path_ != "-") return WriteToPath(bytes);
    if (output_->standard_output) return bytes.empty() ? void() : output_->standard_output(bytes);
    if (file_ == nullptr) file_ = File::Duplicate(STDOUT_FILENO, "standard output");
    file_->Write(bytes);
  }

  // Nobody may be reading a pipe, so it is never waited for in a way that a stop could not end.
  void WriteToPath(std::string_view bytes) {
    while (file_ == nullptr) {
      const int descriptor = open(path_.c_str(), O_WRONLY | O_APPEND | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
      if (descriptor >= 0) {
        file_ = std::make_shared<File>(descriptor, path_);
      } else if (errno == ENXIO && S_ISFIFO(StateOf(path_).value_or(FileState()).mode)) {
        AwaitReader();
      } else {
        ThrowSystemError("open", path_);
      }
    }
    while (!bytes.empty()) {
      if (const ssize_t size = WriteWithoutSignal(*file_, bytes); size >= 0) {
        bytes.remove_prefix(size);
      } else if (errno == EAGAIN || errno == EINTR) {
        AwaitReader();
      } else {
        ThrowSystemError("write", path_);
      }
    }
  }

  void AwaitReader() const {
    pollfd room{file_ != nullptr ? file_->descriptor() : -1, POLLOUT};
    if (poll(&room, 1, kStopCheckMilliseconds) <= 0 && context_.stopping())
      throw Error(absl::StatusCode::kCancelled, path_ + ": writing was stopped");
  }

  std::string path_;
  const SinkContext& context_;
  std::shared_ptr<DirectOutput> output_;
  std::shared_ptr<File> file_;
  bool started_ = false;
};

}  // namespace

std::unique_ptr<Target> DirectTarget(const std::string& path, const SinkContext& context,
                                     std::shared_ptr<DirectOutput> output) {
  return std::make_unique<Direct>(path, context, std::move(output));
}

}  // namespace trident::files
