// What a worker's main() needs.
#include <semaphore.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <utility>

#include "client/worker/protocol.h"
#include "client/worker/targets.h"
#include "drpc/worker.h"
#include "trident/data/json_reader.h"
#include "trident/error.h"
#include "trident/text.h"

namespace drpc {
namespace {

sem_t stop_requested;

int Complain(const absl::Status& why) {
  std::fprintf(stderr, "%s\n", std::string(why.message()).c_str());
  return EXIT_FAILURE;
}

}  // namespace

int Serve(const trident::Topology& topology, WorkerOptions options) {
  if (IsSupervised()) {
    options.servers.clear();
    // Output goes to a pipe, and a crash would lose what a buffer held.
    std::fflush(stdout);
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
  }
  const absl::StatusOr<std::unique_ptr<Worker>> worker = Worker::Start(topology, std::move(options));
  if (!worker.ok()) return Complain(worker.status());

  // A second signal ends the process.
  sem_init(&stop_requested, 0, 0);
  struct sigaction action{};
  action.sa_handler = [](int /*signal*/) { sem_post(&stop_requested); };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGTERM, SIGINT}) sigaction(signal, &action, nullptr);
  const std::jthread drainer([&] {
    while (sem_wait(&stop_requested) != 0) {
    }
    (*worker)->Drain();
  });

  const absl::Status outcome = (*worker)->Wait();
  sem_post(&stop_requested);
  return outcome.ok() ? EXIT_SUCCESS : Complain(outcome);
}

std::map<std::string, std::string> Arguments() {
  const char* variable = std::getenv(wire::kArgumentsVariable);
  if (variable == nullptr || *variable == '\0') return {};
  std::string text = variable;
  text.reserve(text.size() + trident::kTextPadding);

  trident::Budget budget(trident::EngineOptions().max_memory_bytes);
  trident::Arena arena(budget);
  trident::JsonReader json(budget);
  trident::ValueView object;
  try {
    json.Parse(text);
    object = json.Root(arena);
  } catch (const trident::Error& error) {
    throw trident::Error(std::string("$DRPC_ARGUMENTS: ") + error.what());
  }
  if (object.type() != trident::Type::kMap) throw trident::Error("$DRPC_ARGUMENTS must be a JSON object");
  std::map<std::string, std::string> arguments;
  for (size_t i = 0; i < object.items().size(); i += 2) {
    arguments[std::string(object.items()[i].text())] = trident::ToText(object.items()[i + 1]);
  }
  return arguments;
}

std::string Argument(const std::string& name, const std::string& otherwise) {
  return Arguments().try_emplace(name, otherwise).first->second;
}

}  // namespace drpc
