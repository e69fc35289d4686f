#include "drpc-server/programs/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <system_error>

#include "drpc-server/programs/keeper.h"

namespace drpc {
namespace {

// Lets a program go on printing while the server pauses between reads.
constexpr int kPipeBytes = 1 << 20;

absl::Status CannotStart(int error) {
  return absl::UnavailableError("could not be started: " + std::generic_category().message(error));
}

std::string WhyNotExecuted(const std::filesystem::path& path, int error) {
  std::string why = "could not be executed: " + std::generic_category().message(error);
  if (error == ENOEXEC) return why + "; it must be built for the server's machine, or begin with a #! line";
  if (error == ENOENT && access(path.c_str(), F_OK) == 0) {
    return why + "; the server lacks its interpreter, or its #! line ends with a carriage return";
  }
  return why;
}

std::string HowEnded(int status) {
  if (WIFEXITED(status)) return "exited with status " + std::to_string(WEXITSTATUS(status));
  const char* name = sigabbrev_np(WTERMSIG(status));
  return "was killed by " +
         (name != nullptr ? "SIG" + std::string(name) : "signal " + std::to_string(WTERMSIG(status)));
}

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

absl::StatusOr<pid_t> SpawnKeeper(std::vector<std::string> arguments, std::vector<std::string> environment, int output,
                                  int socket) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, output, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&files, socket, kKeeperSocket);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, kKeeperSocket + 1);

  // In a session of its own, Ctrl-C at the server's terminal does not reach it before the server has drained.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

  pid_t keeper = 0;
  const int error = posix_spawn(&keeper, "/proc/self/exe", &files, &attributes, Pointers(arguments).data(),
                                Pointers(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return CannotStart(error);
  return keeper;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Process>> Process::Start(const std::filesystem::path& folder,
                                                        const std::filesystem::path& entry,
                                                        std::vector<std::string> environment) {
  auto process = std::make_unique<Process>();
  std::error_code error;
  process->path_ = std::filesystem::absolute(folder / entry, error);
  if (error) return CannotStart(error.value());

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return CannotStart(errno);
  process->output_ = Descriptor(ends[0]);
  const Descriptor output(ends[1]);
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  fcntl(ends[0], F_SETPIPE_SZ, kPipeBytes);
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return CannotStart(errno);
  process->socket_ = Descriptor(ends[0]);
  const Descriptor socket(ends[1]);

  const absl::StatusOr<pid_t> keeper =
      SpawnKeeper({kKeeperName, folder, process->path_}, std::move(environment), output.get(), socket.get());
  if (!keeper.ok()) return keeper.status();
  process->keeper_ = *keeper;
  return process;
}

Process::~Process() {
  if (keeper_ == 0) return;
  Kill();
  while (waitpid(keeper_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Process::Terminate() { send(socket_.get(), "", 1, MSG_NOSIGNAL | MSG_DONTWAIT); }

void Process::Kill() { shutdown(socket_.get(), SHUT_WR); }

std::optional<std::string> Process::Update() {
  while (true) {
    KeeperReport report{};
    const ssize_t size = recv(socket_.get(), &report, sizeof(report), MSG_DONTWAIT);
    if (size == 0) return cause_.empty() ? "lost its keeper process" : cause_;
    if (size < 0) return std::nullopt;
    if (report.kind == KeeperReport::Kind::kStarted) pid_ = report.value;
    if (report.kind == KeeperReport::Kind::kCannotExecute) cause_ = WhyNotExecuted(path_, report.value);
    if (report.kind == KeeperReport::Kind::kEnded && cause_.empty()) cause_ = HowEnded(report.value);
  }
}

}  // namespace drpc
