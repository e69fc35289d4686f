#include "trident/execution/threads.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <ctime>
#include <system_error>

#include "trident/text/log.h"
#include "trident/text/message.h"

namespace trident {

std::thread StartThread(const std::function<void()>& body) {
  constexpr std::chrono::milliseconds kPause(10);
  for (bool first = true;; first = false) {
    try {
      return std::thread(body);
    } catch (const std::system_error& error) {
      if (first) Log(Cat("waiting for the system to allow another thread: ", error.what()));
      std::this_thread::sleep_for(kPause);
    }
  }
}

bool IsRunnable(pid_t thread) {
  const int file = open(Cat("/proc/self/task/", thread, "/stat").c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  // "ID (NAME) STATE", with a name of up to 15 bytes, and then numbers.
  std::array<char, 48> start{};
  const bool known = read(file, start.data(), start.size()) > 0;
  close(file);
  const std::string_view line(start.data(), start.size());
  return known && line.substr(line.rfind(')') + 1).starts_with(" R");
}

std::chrono::nanoseconds CpuTimeOf(std::thread& thread) {
  clockid_t clock{};
  timespec time{};
  if (pthread_getcpuclockid(thread.native_handle(), &clock) == 0) clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace trident
