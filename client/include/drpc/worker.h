// Serves a topology's functions to DRPC servers, from a process of its own.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "drpc/credentials.h"
#include "trident/engine.h"
#include "trident/topology.h"

namespace drpc {

struct WorkerOptions {
  // HOST:PORT[,HOST:PORT...]; by default the server that runs this program, or $DRPC_SERVER, or 127.0.0.1:3770.
  // A DNS name stands for all its addresses, and is looked up again every few seconds.
  std::string servers;
  // What is not set here is found as the `drpc` command finds it, starting with $DRPC_TOKEN.
  Credentials credentials;
  // Shown with its address in a server's listings and errors.
  std::string name;
  // The most calls of one function that each server hands over at once.
  uint32_t max_calls = 1024;
  // Lets a server repeat a call whose worker died, if its function writes no state and calls no other. Turn it off if
  // your own code does something that must not happen twice.
  bool repeatable = true;
  trident::EngineOptions engine;
  // Takes notes on connections, on any thread. By default they go to standard error.
  std::function<void(std::string_view line)> log;
};

// The body of a program's main(). It serves until SIGTERM or SIGINT, lets running calls finish, and returns the exit
// status. If a server runs this program, it attaches to that one, whatever `options` says, and its states
// and streams are its deployment's. Otherwise the topology may have no durable state and no endless stream.
int Serve(const trident::Topology& topology, WorkerOptions options = {});

// The values of `drpc deploy --set NAME=VALUE`, from the JSON object in $DRPC_ARGUMENTS. Throws trident::Error if that
// is set to anything else.
std::map<std::string, std::string> Arguments();
std::string Argument(const std::string& name, const std::string& otherwise = "");

// Stays attached to each of its servers that is up. Safe to share between threads.
class Worker {
 public:
  // Compiles and loads the topology. It waits for no server.
  static absl::StatusOr<std::unique_ptr<Worker>> Start(const trident::Topology& topology, WorkerOptions options = {});
  // Leaves at once, as if the process had died, and waits for the work of its calls to stop.
  ~Worker();

  // Waits until it is attached to every server. The error is what stands in the way for one of them.
  absl::Status AwaitAttached(std::chrono::nanoseconds timeout);

  // Takes no more calls, and leaves once the running ones are answered. Does not block.
  void Drain();
  // Waits until it has drained, or every server has refused it before any accepted it.
  absl::Status Wait();

 private:
  class Links;

  explicit Worker(std::unique_ptr<Links> links);

  std::unique_ptr<Links> links_;
};

}  // namespace drpc
