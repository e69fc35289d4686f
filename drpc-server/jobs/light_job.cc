#include "drpc-server/jobs/light_job.h"

#include <mutex>

#include "drpc-server/gateway/as_admin.h"
#include "drpc-server/gateway/gateway.h"
#include "drpc/jobs.h"
#include "trident/api/own_first.h"
#include "trident/topology_file.h"

namespace drpc {
namespace {

constexpr std::chrono::milliseconds kBetweenReports(100);
constexpr size_t kPieceBytes = size_t{1} << 20;

}  // namespace

absl::Status RunLightJob(const v1::LightJobRequest& request, Gateway& gateway,
                         const std::function<bool(const v1::LightJobEvent&)>& send, const Abandoned& abandoned) {
  std::mutex sending;
  const auto tell = [&](const auto& fill) {
    v1::LightJobEvent event;
    fill(event);
    const std::lock_guard lock(sending);
    return send(event);
  };
  const auto log = [&](std::string_view line) { tell([&](auto& event) { event.set_log_line(std::string(line)); }); };
  trident::TopologyFileOptions options = FileOptionsOf(request.file(), nullptr);
  options.standard_output = [&](std::string_view text) {
    for (size_t at = 0; at < text.size(); at += kPieceBytes) {
      if (tell([&](auto& event) { event.set_output(std::string(text.substr(at, kPieceBytes))); })) continue;
      throw trident::Error(absl::StatusCode::kCancelled, "the caller has gone");
    }
  };
  const absl::StatusOr<trident::TopologyFile> file =
      trident::ParseTopologyFile(request.file().topology().text(), options);
  if (!file.ok()) return file.status();
  const auto own = file->topology.Compile(gateway.engine());
  if (!own.ok()) return own.status();
  AsAdmin deployed(gateway);
  trident::OwnFirst dispatcher(**own, &deployed);
  const auto store = trident::NewStore({.collide_hashes = gateway.engine().options().collide_hashes});
  absl::Status opened = (*own)->Open({.store = store, .dispatcher = &dispatcher, .abandoned = abandoned, .log = log});
  if (!opened.ok()) return opened;

  const auto jobs =
      trident::Jobs::Open({.engine = &gateway.engine(), .store = store, .dispatcher = &dispatcher, .log = log});
  if (!jobs.ok()) return jobs.status();
  (*jobs)->Define(file->topology);
  absl::StatusOr<trident::JobStatus> run = (*jobs)->Start({request.job()});
  while (run.ok() && run->state == trident::RunState::kRunning) {
    if (abandoned()) return absl::CancelledError("the job was given up");
    run = (*jobs)->Await(run->id, trident::Clock::now() + kBetweenReports);
    if (run.ok()) tell([&](auto& event) { *event.mutable_run() = ToProto(*run); });
  }
  return run.status();
}

}  // namespace drpc
