// How patient a server is with its workers.
#pragma once

#include <chrono>

namespace drpc {

struct WorkerTiming {
  using Duration = std::chrono::milliseconds;

  Duration heartbeat{1000};
  // How long a worker may ignore a cancellation, or a program be silent and idle.
  Duration stuck{10'000};
  // How long a dead worker's calls may keep another worker to themselves, to be repeated one at a time.
  Duration isolation{2000};
  // How long calls wait for a program that has no process attached.
  Duration vacancy{10'000};
  // How long a function keeps its name after its last outside worker has gone.
  Duration name_kept{10'000};
  // How long a restarted process has to attach.
  Duration start{600'000};
  // From SIGTERM to SIGKILL.
  Duration stop{5000};
  // The pause before a restart doubles from the first to the second while processes do no useful work.
  Duration first_pause{50};
  Duration longest_pause{8000};
  // The most after a process that died during a call, as that call may be the cause and the next may be sound.
  Duration longest_pause_after_call{400};
};

}  // namespace drpc
