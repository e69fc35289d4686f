// A fixture that runs real programs.
#pragma once

#include <sys/stat.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <optional>
#include <vector>

#include "drpc-server/gateway/secret.h"
#include "tests/temp_folder.h"
#include "tests/workers/host.h"

namespace drpc {

inline bool IsAlive(pid_t pid) { return kill(pid, 0) == 0; }

class ProgramTest : public testing::Test {
 protected:
  // Starts with `timing_` on first use.
  Host& host() { return host_ ? *host_ : host_.emplace(timing_); }

  // The test worker, or the `program` in the build's folder.
  ProgramSpec Built(std::map<std::string, std::string> arguments = {}, size_t workers = 1,
                    const std::string& program = "test-worker") {
    return {.deployment = "app",
            .version = 7,
            .folder = std::getenv("DRPC_BIN_DIR"),
            .entry = program,
            .workers = workers,
            .arguments = std::move(arguments),
            .log = [this](std::string_view source, std::string_view line) {
              const std::lock_guard lock(mutex_);
              log_.push_back(std::string(source) + ": " + std::string(line));
            }};
  }

  ProgramSpec Script(const std::string& text) {
    ProgramSpec spec = Built();
    spec.folder = folder_.path();
    spec.entry = NewSecret();
    std::ofstream(folder_.path() / spec.entry) << text;
    std::filesystem::permissions(folder_.path() / spec.entry, std::filesystem::perms::owner_all);
    return spec;
  }

  std::shared_ptr<Program> Launch(ProgramSpec spec) { return host().workers.Launch(std::move(spec)).value(); }

  std::string WhyNotReady(ProgramSpec spec) {
    return Describe(Launch(std::move(spec))->AwaitReady(trident::Clock::now() + kPatience).status());
  }

  std::shared_ptr<Program> Deploy(ProgramSpec spec) {
    std::shared_ptr<Program> program = Launch(std::move(spec));
    const auto names = program->AwaitReady(trident::Clock::now() + kPatience);
    EXPECT_EQ(names.status(), absl::OkStatus());
    Functions functions;
    for (const std::string& name : names.value()) functions[name] = program->Serve(name);
    EXPECT_EQ(host().gateway.Install("app", functions), absl::OkStatus());
    return program;
  }

  // A call of the test worker that is running when this returns, and ends after Release.
  Started Hold() {
    mkfifo(gate().c_str(), S_IRWXU);
    Started held = host().Begin("obey", gate());
    EXPECT_NE(AwaitLine(": waiting"), "");
    return held;
  }
  void Release() const { std::ofstream(gate()) << "go\n"; }
  std::string gate() const { return folder_.path() / "gate"; }

  std::vector<std::string> Lines(const std::string& part) {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> lines = log_;
    std::erase_if(lines, [&](const std::string& line) { return line.find(part) == std::string::npos; });
    return lines;
  }
  // The first that has `part`; empty if none comes.
  std::string AwaitLine(const std::string& part) {
    return Eventually([&] { return !Lines(part).empty(); }) ? Lines(part).front() : "";
  }

  WorkerTiming timing_;

 private:
  TempFolder folder_;
  std::mutex mutex_;
  std::vector<std::string> log_;
  std::optional<Host> host_;
};

}  // namespace drpc
