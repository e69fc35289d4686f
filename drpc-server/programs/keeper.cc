#include "drpc-server/programs/keeper.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>

namespace drpc {

const char* const kKeeperName = "drpc-keeper";

namespace {

void Report(KeeperReport::Kind kind, int value) {
  const KeeperReport report{kind, value};
  send(kKeeperSocket, &report, sizeof(report), MSG_NOSIGNAL);
}

[[noreturn]] void GiveUp() {
  Report(KeeperReport::Kind::kCannotExecute, errno);
  _exit(EXIT_FAILURE);
}

[[noreturn]] void Execute(const char* folder, char* program) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const std::array<char*, 2> arguments = {program, nullptr};
  if (chdir(folder) == 0) execv(program, arguments.data());
  GiveUp();
}

// Only a keeper can reap its children, so none of their ids can have passed to another process.
void KillChildren() {
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    std::string stat;
    std::getline(std::ifstream(entry.path() / "stat"), stat, '\0');
    // It reads "PID (NAME) STATE PARENT ...".
    const size_t name_end = stat.rfind(") ");
    if (name_end != std::string::npos && std::stoi(stat.substr(name_end + 4)) == getpid()) {
      kill(std::stoi(stat), SIGKILL);
    }
  }
}

// Returns once the program has ended, without reaping it, or once the server wants it killed.
void Watch(pid_t program, int signals) {
  std::array<pollfd, 2> watched = {{{kKeeperSocket, POLLIN}, {signals, POLLIN}}};
  while (poll(watched.data(), watched.size(), -1) >= 0) {
    if (watched[0].revents != 0) {
      char request = 0;
      if (read(kKeeperSocket, &request, 1) <= 0) return;
      kill(-program, SIGTERM);
    }
    signalfd_siginfo signal{};
    if (read(signals, &signal, sizeof(signal)) <= 0) continue;
    for (siginfo_t ended{}; waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0;) {
      if (ended.si_pid == program) return;
      waitpid(ended.si_pid, nullptr, 0);
    }
  }
}

[[noreturn]] void Keep(const char* folder, char* path) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  prctl(PR_SET_NAME, kKeeperName);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  fcntl(kKeeperSocket, F_SETFD, FD_CLOEXEC);
  const int signals = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
  const pid_t program = signals < 0 ? -1 : fork();
  if (program < 0) GiveUp();
  if (program == 0) Execute(folder, path);
  // Both do this, as either may run first.
  setpgid(program, program);
  Report(KeeperReport::Kind::kStarted, program);

  Watch(program, signals);
  kill(-program, SIGKILL);
  kill(program, SIGKILL);
  int status = 0;
  waitpid(program, &status, 0);
  Report(KeeperReport::Kind::kEnded, status);
  // Each death may hand over more children.
  for (pid_t reaped = 0; (reaped = waitpid(-1, nullptr, WNOHANG)) >= 0;) {
    if (reaped != 0) continue;
    KillChildren();
    wait(nullptr);
  }
  _exit(EXIT_SUCCESS);
}

// glibc gives main's arguments to constructors too. This one runs before any other of the executable.
[[gnu::constructor(101)]] void KeepIfAsked(int count, char** arguments) {
  if (count == 3 && std::strcmp(arguments[0], kKeeperName) == 0) Keep(arguments[1], arguments[2]);
}

}  // namespace
}  // namespace drpc
