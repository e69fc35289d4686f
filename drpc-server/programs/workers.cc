#include "drpc-server/programs/workers.h"

#include <list>
#include <mutex>
#include <thread>
#include <utility>

#include "drpc-server/gateway/failure.h"
#include "drpc-server/programs/private_door.h"
#include "drpc-server/programs/supervisor.h"
#include "drpc-server/workers/outside.h"

namespace drpc {
namespace {

class LaunchedProgram final : public Program, public std::enable_shared_from_this<LaunchedProgram> {
 public:
  explicit LaunchedProgram(std::shared_ptr<Supervisor> supervisor) : supervisor_(std::move(supervisor)) {}
  ~LaunchedProgram() override { supervisor_->Stop(); }

  absl::StatusOr<std::vector<std::string>> AwaitReady(trident::Deadline deadline,
                                                      const std::function<bool()>& cancelled) override {
    return supervisor_->AwaitReady(deadline, cancelled);
  }
  std::shared_ptr<Function> Serve(const std::string& name, bool writes_state) override {
    return supervisor_->pool()->Serve(name, writes_state, shared_from_this());
  }
  std::vector<v1::WorkerStatus> workers() const override { return supervisor_->Describe(); }
  trident::Report report() const override { return supervisor_->pool()->report(); }
  Streams& streams() override { return supervisor_->streams(); }

 private:
  std::shared_ptr<Supervisor> supervisor_;
};

}  // namespace

struct Workers::Parts {
  struct Running {
    std::shared_ptr<Supervisor> supervisor;
    std::jthread thread;
  };

  Gateway& gateway;
  WorkerTiming timing;
  std::shared_ptr<OutsideWorkers> outside;

  // Guards all that follows.
  std::mutex mutex;
  // Opened for the first program.
  std::unique_ptr<PrivateDoor> door;
  std::list<Running> programs;
  bool closed = false;
};

Workers::Workers(Gateway& gateway, const WorkerTiming& timing)
    : parts_(std::make_unique<Parts>(gateway, timing, std::make_shared<OutsideWorkers>(gateway, timing))) {}

Workers::~Workers() { Close(); }

grpc::Service* Workers::service() { return parts_->outside.get(); }

absl::StatusOr<std::shared_ptr<Program>> Workers::Launch(ProgramSpec spec) {
  if (spec.workers == 0) return absl::InvalidArgumentError("a program needs at least one worker");
  const std::lock_guard lock(parts_->mutex);
  if (parts_->closed) return ShuttingDown();
  if (parts_->door == nullptr) {
    absl::StatusOr<std::unique_ptr<PrivateDoor>> door = PrivateDoor::Open();
    if (!door.ok()) return door.status();
    parts_->door = *std::move(door);
  }
  parts_->programs.remove_if([](const Parts::Running& program) { return program.supervisor->finished(); });

  auto supervisor =
      std::make_shared<Supervisor>(std::move(spec), std::make_shared<Pool>(parts_->gateway.engine(), parts_->timing));
  parts_->door->Add(supervisor);
  parts_->programs.push_back(
      {supervisor, std::jthread([supervisor, door = parts_->door.get()] { supervisor->Run(*door); })});
  return std::make_shared<LaunchedProgram>(supervisor);
}

std::vector<v1::WorkerStatus> Workers::attached() const { return parts_->outside->pool().Describe(); }

trident::Report Workers::attached_report() const { return parts_->outside->pool().report(); }

void Workers::ReleaseIdleNames() { parts_->outside->ReleaseNames(trident::Clock::now()); }

void Workers::Close() {
  parts_->outside->Close();
  const std::lock_guard lock(parts_->mutex);
  parts_->closed = true;
  for (const Parts::Running& program : parts_->programs) program.supervisor->Stop();
  parts_->programs.clear();
  parts_->door = nullptr;
}

}  // namespace drpc
