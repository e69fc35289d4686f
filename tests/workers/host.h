// The parts of a server that workers need, with a timing of the test's choice.
#pragma once

#include <gmock/gmock.h>

#include <array>
#include <chrono>
#include <memory>
#include <string>
#include <thread>

#include "drpc-server/grpc/door.h"
#include "drpc-server/programs/workers.h"
#include "tests/drpc-server/functions.h"

namespace drpc {

inline constexpr const char* kAdminToken = "the-token-of-the-admin";
inline constexpr std::chrono::seconds kPatience(120);

class Host {
 public:
  explicit Host(const WorkerTiming& timing = {}, const AccessOptions& access = {}, int port = 0)
      : gateway(engine, Limits(), Access(access, kAdminToken)),
        workers(gateway, timing),
        door_(OpenGrpcDoor(gateway, "127.0.0.1", port, {}, 1, std::array{workers.service()}).value()) {}
  ~Host() {
    gateway.Drain();
    workers.Close();
  }

  std::string address() const { return door_->address(); }

  Started Begin(std::string_view function, std::string args) {
    return Start(gateway, function, {.args = std::move(args)});
  }
  // The reply, or "CODE: message".
  std::string Ask(std::string_view function, std::string args) {
    return Describe(Begin(function, std::move(args)).result.get());
  }

  trident::Engine engine;
  Gateway gateway;
  Workers workers;

 private:
  std::unique_ptr<Door> door_;
};

// For a change that sends no signal, such as one in another process. False if it never comes.
template <typename Condition>
bool Eventually(Condition condition) {
  const trident::Deadline deadline = trident::Clock::now() + kPatience;
  while (!condition()) {
    if (trident::Clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return true;
}

}  // namespace drpc
