// One version of an uploaded program, and the processes that run it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "drpc-server/gateway/function.h"
#include "drpc/v1/admin.pb.h"
#include "trident/metrics.h"
#include "trident/store.h"

namespace drpc {

class Streams;

struct ProgramSpec {
  std::string deployment;
  uint64_t version = 0;
  // The processes' working directory, and the file in it to execute.
  std::filesystem::path folder;
  std::filesystem::path entry;
  size_t workers = 1;
  std::map<std::string, std::string> arguments;
  // Takes the processes' output, whose source is "worker 2", and notes on their starts and ends, whose source is
  // "server". A line is any bytes, about 8 KiB at most. It is called from several threads, and is kept, as `folder`
  // should be, until the last process has ended: that is after the Program has gone, and before Workers::Close returns.
  std::function<void(std::string_view source, std::string_view line)> log;
  // The deployment's states, which all its processes share. It is kept as long as `log` is.
  std::shared_ptr<trident::Store> store = trident::NewStore();
  // Where its streams' skipped rows go; if empty, to the log.
  std::filesystem::path dead_letters;
  // It has been ready before, so a stream that cannot go on from its position does not keep a process from starting.
  bool resumed = false;
};

// A program and the functions that it hands out keep its processes running. When the last of them goes, which does not
// block, the processes get SIGTERM and later SIGKILL. Safe to share between threads.
class Program {
 public:
  virtual ~Program() = default;

  // The names of its functions, sorted, once every process has attached. Fails if a process cannot be executed, ends
  // first, or has not attached by `deadline`; the error names the cause and quotes the last output. Whatever this
  // returns, processes are restarted for as long as the program is kept.
  virtual absl::StatusOr<std::vector<std::string>> AwaitReady(trident::Deadline deadline,
                                                              const std::function<bool()>& cancelled = nullptr) = 0;

  // Usable before the program is ready; `writes_state` is what the function says until a process has attached. While
  // none is attached, calls wait for a few seconds, and then fail with UNAVAILABLE and the cause of the last exit.
  virtual std::shared_ptr<Function> Serve(const std::string& name, bool writes_state = true) = 0;

  virtual std::vector<v1::WorkerStatus> workers() const = 0;
  // What all its processes have reported.
  virtual trident::Report report() const = 0;

  // Usable before the program is ready. They run in one of its processes at a time.
  virtual Streams& streams() = 0;
};

}  // namespace drpc
