// A server's workers: those of the programs that it runs, and those that attach from outside.
#pragma once

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "drpc-server/gateway/gateway.h"
#include "drpc-server/programs/program.h"
#include "drpc-server/workers/timing.h"
#include "drpc/v1/admin.pb.h"

namespace grpc {
class Service;
}

namespace drpc {

// Safe to share between threads. Programs and their functions may outlive it, but not the gateway's engine.
class Workers {
 public:
  explicit Workers(Gateway& gateway, const WorkerTiming& timing = {});
  ~Workers();

  // drpc.v1.Worker for outside workers, to be served by the gRPC door.
  grpc::Service* service();

  // Starts the program's processes, and does not wait for them.
  absl::StatusOr<std::shared_ptr<Program>> Launch(ProgramSpec spec);

  // The outside workers.
  std::vector<v1::WorkerStatus> attached() const;
  trident::Report attached_report() const;

  // Frees the names whose outside workers have all gone, which are otherwise kept for a while. For use before a deploy.
  void ReleaseIdleNames();

  // Ends the outside workers' streams, stops every program, and waits for their processes. For use after the gateway
  // has drained and before the gRPC door closes.
  void Close();

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;
};

}  // namespace drpc
