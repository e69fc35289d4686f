
#include <csignal>
#include <cstring>
#include <iostream>
#include <optional>
#include <utility>

#include "absl/debugging/failure_signal_handler.h"
#include "client/files/file.h"
#include "client/flags/command_line.h"
#include "drpc-server/program/log.h"
#include "drpc-server/program/settings.h"
#include "drpc/server.h"

namespace drpc {
namespace {

using flags::Exit;

constexpr int kUnsetPort = -2;

Exit Report(const absl::Status& status, Exit exit) {
  LogFailure(std::string(status.message()));
  return exit;
}

// Sees to it that no likely signal ends the process without a word, and blocks those that ask it to stop. It comes
// before any thread starts, so that all inherit the mask and only sigwait sees them.
sigset_t TakeSignals() {
  std::signal(SIGPIPE, SIG_IGN);
  // A write past a limit on the size of files then fails as on a full disk.
  std::signal(SIGXFSZ, SIG_IGN);
  absl::FailureSignalHandlerOptions crashes;
  // A sanitizer's has more to say.
  crashes.call_previous_handler = true;
  absl::InstallFailureSignalHandler(crashes);
  sigset_t stops;
  sigemptyset(&stops);
  sigaddset(&stops, SIGTERM);
  sigaddset(&stops, SIGINT);
  // Under nohup it stays ignored.
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&stops, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &stops, nullptr);
  return stops;
}

Exit Serve(const ServerOptions& options) {
  if (options.data_dir.empty()) {
    return Report(absl::InvalidArgumentError("there is no data folder: give --data-dir"), Exit::kWrongUse);
  }
  files::RaiseOpenFileLimit();
  sigset_t stops = TakeSignals();

  const auto server = Server::Start(options);
  if (!server.ok())
    return Report(server.status(), absl::IsUnavailable(server.status()) ? Exit::kFailed : Exit::kWrongUse);
  LogGrpcToo();
  const std::string addresses = (*server)->addresses();
  std::cout << "ready" << (addresses.empty() ? "" : " ") << addresses << '\n' << std::flush;

  int received = 0;
  sigwait(&stops, &received);
  LogInfo("SIG" + std::string(sigabbrev_np(received)) +
          ": stopping once running calls have finished; SIGINT stops at once");
  // Supervisors may repeat SIGTERM, so only a person's second interrupt cuts the wait short.
  sigemptyset(&stops);
  sigaddset(&stops, SIGINT);
  pthread_sigmask(SIG_UNBLOCK, &stops, nullptr);
  (*server)->Shutdown();
  return Exit::kOk;
}

int Main(int argc, char** argv) {
  flags::Command program("drpc-server", "Serves the functions of topology files.");
  ServerOptions options{.grpc_port = DRPC_GRPC_PORT,
                        .thrift_port = kUnsetPort,
                        .http_port = DRPC_HTTP_PORT,
                        .data_dir = files::DefaultDataDir()};
  const std::vector<Setting> settings = SettingsOf(options);

  std::optional<std::string> config;
  program.Option("--config", "FILE", "YAML with these settings as its keys, or a storm.yaml; flags win",
                 flags::Into(config));
  // Flags are applied after the file, wherever --config stands.
  std::vector<std::pair<const Setting*, std::string>> given;
  for (const Setting& setting : settings) {
    program.Option("--" + setting.name, setting.value_name, setting.help, [&](const std::string& value) {
      given.emplace_back(&setting, value);
      return value.empty() ? absl::InvalidArgumentError("the value is empty") : absl::OkStatus();
    });
  }
  program.OnRun([&] {
    StartLog();
    // First, so that errors in the other settings have that form.
    for (const auto& [setting, value] : given) {
      if (setting->name == "log-format") setting->set(value).IgnoreError();
    }
    const absl::StatusOr<StormConfig> storm = config ? ReadConfig(*config, options) : StormConfig();
    if (!storm.ok()) return Report(storm.status(), Exit::kWrongUse);
    for (const auto& [setting, value] : given) {
      if (const absl::Status set = setting->set(value); !set.ok()) {
        return Report({set.code(), "drpc-server: --" + setting->name + ": " + std::string(set.message())},
                      Exit::kWrongUse);
      }
    }
    if (options.monitor.on_call && !options.engine.metrics) {
      return Report(absl::InvalidArgumentError("log-calls needs metrics, which is false"), Exit::kWrongUse);
    }
    if (const absl::Status met = storm->Finish(options); !met.ok()) return Report(met, Exit::kWrongUse);
    // Thrift has no TLS, so it would let in the callers that the other doors keep out for want of a certificate.
    if (options.thrift_port == kUnsetPort) options.thrift_port = options.tls.client_ca.empty() ? DRPC_THRIFT_PORT : -1;
    return Serve(options);
  });
  program.AddExamples({
      {"Serves a topology file", "drpc-server --deploy topology.yaml"},
      {"Takes its settings from a file, and closes one port", "drpc-server --config server.yaml --thrift-port -1"},
  });
  program.AddCompletionOption();
  return program.Main(argc, argv);
}

}  // namespace
}  // namespace drpc

int main(int argc, char** argv) { return drpc::Main(argc, argv); }
