// The flags that describe a call, and the printing of its reply.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "client/command/output.h"
#include "trident/call.h"

namespace drpc::command {

class CallFlags {
 public:
  // FUNCTION [ARGS], --args-file, --bytes and --timeout.
  void AddTo(flags::Command& command, bool function_required = true);
  void AddFormatTo(flags::Command& command);

  const std::string& function() const { return function_; }
  // Whether anything but --timeout was given.
  bool given() const { return !function_.empty() || args_file_ || bytes_ || !format_.empty(); }
  // Reads the argument. The call has no deadline yet.
  absl::StatusOr<trident::Call> Read() const;
  // 0 if none was given.
  std::chrono::nanoseconds timeout() const { return timeout_; }
  // For a call that starts now.
  trident::Deadline deadline() const;

  Exit PrintReply(const absl::StatusOr<trident::Reply>& reply) const;

 private:
  std::string function_;
  std::optional<std::string> args_;
  std::optional<std::string> args_file_;
  bool bytes_ = false;
  std::chrono::nanoseconds timeout_{0};
  std::string format_;
};

}  // namespace drpc::command
