// What commands print.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "client/flags/command_line.h"

namespace drpc::command {

using flags::Exit;

// While it lasts, what this thread prints names the server that it is about.
class About {
 public:
  explicit About(std::string server);
  About(const About&) = delete;
  ~About();

  // Empty if there is none.
  static const std::string& server();
};

// Writes `result` and `ending` to standard output. A write that fails is reported.
Exit Print(std::string_view result, std::string_view ending = "\n");

// These report on standard error, and return the exit status. A file's error keeps its FILE:LINE at the start.
Exit Failed(const absl::Status& status);
Exit WrongUse(const absl::Status& status);
Exit BadFile(const absl::Status& status);
// The same for a job that failed, whose cause may start with FILE:LINE too.
Exit FailedJob(const absl::Status& cause);

}  // namespace drpc::command
