// The system's threads.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <thread>

namespace trident {

// For a thread that its owner cannot do without. While the system has none to give, it waits rather than throw.
std::thread StartThread(const std::function<void()>& body);

// Whether a thread of this process has a core or waits for one, rather than for anything else.
bool IsRunnable(pid_t thread);

// The processor time that a running thread has used.
std::chrono::nanoseconds CpuTimeOf(std::thread& thread);

}  // namespace trident
