// bench-server: serves the word-count example's C++ topology on a free port, until SIGTERM.
#include "drpc/server.h"

#include <csignal>
#include <iostream>

#include "examples/word-count/word_count.h"

int main() {
  // Blocked before any thread starts, so that only sigwait sees it.
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop, nullptr);

  const auto server = drpc::Server::Start({.grpc_port = 0});
  if (const absl::Status status = server.ok() ? (*server)->Deploy("words", WordCountTopology()) : server.status();
      !status.ok()) {
    std::cerr << status << '\n';
    return 1;
  }
  std::cout << "ready " << (*server)->addresses() << '\n' << std::flush;
  int received = 0;
  sigwait(&stop, &received);
}
