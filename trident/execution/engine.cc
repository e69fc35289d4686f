#include "trident/engine.h"

#include <sched.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <string>

#include "trident/execution/pool.h"
#include "trident/execution/timers.h"

namespace trident {
namespace {

EngineOptions Completed(EngineOptions options) {
  if (options.threads == 0) {
    cpu_set_t cores;
    options.threads = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
  }
  for (size_t* size : {&options.user_threads, &options.chunk_rows, &options.morsel_rows}) {
    *size = std::max<size_t>(*size, 1);
  }
  return options;
}

}  // namespace

struct Engine::Threads {
  explicit Threads(const EngineOptions& options)
      : compute(options.threads, options.threads, timers),
        user(std::min(options.threads, options.user_threads), options.user_threads, timers) {}

  // Returns whether any had work.
  bool DrainServices() {
    bool busy = false;
    std::unique_lock lock(mutex);
    for (auto& [name, pool] : services) {
      lock.unlock();
      busy = pool.Drain() || busy;
      lock.lock();
    }
    return busy;
  }

  Timers timers;
  Pool compute;
  Pool user;
  std::mutex mutex;  // Guards `services`.
  std::map<std::string, Pool, std::less<>> services;
};

Engine::Engine(EngineOptions options) : options_(Completed(options)), threads_(std::make_unique<Threads>(options_)) {}

Engine::~Engine() {
  // A task in one pool, or a timer's, may queue another in either.
  const auto drain = [this] {
    do {
      threads_->compute.Drain();
    } while (threads_->user.Drain() || threads_->DrainServices() || threads_->compute.Drain());
  };
  drain();
  threads_->timers.Stop();
  drain();
}

Engine& Engine::Default() {
  static auto* const engine = new Engine;
  return *engine;
}

void Engine::Compute(Task task) { threads_->compute.Post(std::move(task)); }
void Engine::Offload(Task task) { threads_->user.Post(std::move(task)); }

void Engine::Offload(std::string_view service, Task task) {
  std::unique_lock lock(threads_->mutex);
  auto found = threads_->services.find(service);
  if (found == threads_->services.end()) {
    const size_t most = options_.user_threads;
    found = threads_->services
                .try_emplace(std::string(service), std::min(2 * options_.threads, most), most, threads_->timers)
                .first;
  }
  lock.unlock();
  found->second.Post(std::move(task));
}

Engine::Timer Engine::At(Deadline when, Task task) { return threads_->timers.At(when, std::move(task)); }
void Engine::Forget(Timer timer) { threads_->timers.Forget(timer); }

}  // namespace trident
