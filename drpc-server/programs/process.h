// One run of a program, under its keeper.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "drpc-server/programs/descriptor.h"

namespace drpc {

// It has no input, no descriptor of the server's, and no blocked or ignored signal.
class Process {
 public:
  // Each of `environment` is NAME=VALUE.
  static absl::StatusOr<std::unique_ptr<Process>> Start(const std::filesystem::path& folder,
                                                        const std::filesystem::path& entry,
                                                        std::vector<std::string> environment);
  // Kills it and its descendants, and waits for them.
  ~Process();

  void Terminate();
  void Kill();

  // Readable when there is news for Update.
  int news() const { return socket_.get(); }
  // Its standard output and error together. Reading does not block.
  int output() const { return output_.get(); }

  // Does not block. Once it and all its descendants are gone, gives the cause, as in "was killed by SIGSEGV".
  std::optional<std::string> Update();
  // 0 until it is known.
  pid_t pid() const { return pid_; }

 private:
  std::filesystem::path path_;
  Descriptor socket_;
  Descriptor output_;
  pid_t keeper_ = 0;
  pid_t pid_ = 0;
  std::string cause_;
};

}  // namespace drpc
