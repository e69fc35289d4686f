#include "drpc-server/admin/service.h"

#include <cerrno>
#include <fstream>
#include <future>

#include "client/wire/transport.h"
#include "drpc-server/admin/admin_only.h"
#include "drpc-server/admin/states.h"
#include "drpc-server/gateway/failure.h"
#include "drpc-server/programs/workers.h"
#include "drpc/v1/admin.grpc.pb.h"

namespace drpc {
namespace {

using grpc::ServerContext;

// How soon a reader of logs that has gone is noticed.
constexpr std::chrono::milliseconds kLogWait(200);

template <typename Response>
absl::Status Into(Response* response, absl::StatusOr<Response> result) {
  if (result.ok()) response->Swap(&*result);
  return result.status();
}

class AdminService final : public v1::Admin::Service, AdminOnly {
 public:
  AdminService(Gateway& gateway, Workers& workers, Deployments& deployments)
      : AdminOnly(gateway.access()),
        gateway_(gateway),
        workers_(workers),
        deployments_(deployments),
        states_(deployments, gateway.engine().options().max_memory_bytes) {}

  grpc::Status Deploy(ServerContext* context, const v1::DeployRequest* request, v1::DeployResponse* response) override {
    return AsAdmin(context,
                   [&] { return Into(response, deployments_.Deploy(*request, nullptr, AbandonedBy(context))); });
  }

  grpc::Status Upload(ServerContext* context, grpc::ServerReader<v1::UploadPart>* parts,
                      v1::DeployResponse* response) override {
    return AsAdmin(context, [&] {
      v1::UploadPart first;
      if (!parts->Read(&first) || !first.has_request())
        return absl::InvalidArgumentError("the request must come first");
      const auto receive = [&](const std::filesystem::path& path) { return Receive(*context, *parts, path); };
      return Into(response, deployments_.Deploy(first.request(), receive, AbandonedBy(context)));
    });
  }

  grpc::Status List(ServerContext* context, const v1::ListRequest* /*request*/, v1::ListResponse* response) override {
    return AsAdmin(context, [&] {
      for (v1::Deployment& deployment : deployments_.List()) *response->add_deployments() = std::move(deployment);
      for (v1::WorkerStatus& worker : workers_.attached()) *response->add_attached() = std::move(worker);
      return absl::OkStatus();
    });
  }

  grpc::Status Status(ServerContext* context, const v1::DeploymentName* request, v1::Deployment* response) override {
    return AsAdmin(context, [&] {
      const auto deployment = deployments_.Find(request->name());
      if (deployment.ok()) *response = (*deployment)->Describe();
      return deployment.status();
    });
  }

  grpc::Status Logs(ServerContext* context, const v1::LogsRequest* request,
                    grpc::ServerWriter<v1::LogLines>* writer) override {
    return AsAdmin(context, [&] {
      auto deployment = deployments_.Find(request->name());
      if (!deployment.ok()) return deployment.status();
      const std::shared_ptr<Log> log = std::exchange(*deployment, nullptr)->log();
      const uint64_t end = request->follow() ? UINT64_MAX : log->end();
      for (uint64_t position = log->Tail(request->tail()); position < end && !context->IsCancelled();) {
        if (gateway_.draining()) return ShuttingDown();
        v1::LogLines lines;
        const bool open = log->Read(position, kLogWait, lines);
        if ((!lines.lines().empty() && !writer->Write(lines)) || !open) break;
      }
      return absl::OkStatus();
    });
  }

  grpc::Status Activate(ServerContext* context, const v1::DeploymentName* request, v1::Deployment* response) override {
    return Change(context, request->name(), response,
                  [&](Deployment& deployment) { return deployment.Activate(AbandonedBy(context)); });
  }

  grpc::Status Deactivate(ServerContext* context, const v1::DeploymentName* request,
                          v1::Deployment* response) override {
    return Change(context, request->name(), response, &Deployment::Deactivate);
  }

  grpc::Status Rollback(ServerContext* context, const v1::RollbackRequest* request, v1::Deployment* response) override {
    return Change(context, request->name(), response, [&](Deployment& deployment) {
      return deployment.Rollback(request->version(), AbandonedBy(context));
    });
  }

  grpc::Status Undeploy(ServerContext* context, const v1::DeploymentName* request, v1::Done* /*response*/) override {
    return AsAdmin(context, [&] { return deployments_.Undeploy(request->name()); });
  }

  grpc::Status Push(ServerContext* context, const v1::PushRequest* request, v1::PushResponse* response) override {
    return AsAdmin(context, [&] {
      const auto outcome = std::make_shared<std::promise<absl::StatusOr<size_t>>>();
      // gRPC owns the request, which outlasts the wait.
      deployments_.Push({std::shared_ptr<void>(), request},
                        [outcome](absl::StatusOr<size_t> rows) { outcome->set_value(std::move(rows)); });
      const absl::StatusOr<size_t> rows = outcome->get_future().get();
      response->set_rows(rows.value_or(0));
      return rows.status();
    });
  }

  grpc::Status ListStates(ServerContext* context, const v1::DeploymentName* request,
                          v1::ListStatesResponse* response) override {
    return AsAdmin(context, [&] { return states_.List(request->name(), *response); });
  }

  grpc::Status GetEntry(ServerContext* context, const v1::GetEntryRequest* request, v1::EntryLines* response) override {
    return AsAdmin(context, [&] { return states_.Get(*request, *response); });
  }

  grpc::Status ExportState(ServerContext* context, const v1::StateName* request,
                           grpc::ServerWriter<v1::EntryLines>* writer) override {
    return AsAdmin(context, [&] {
      return states_.Export(*request, [&](const v1::EntryLines& lines) { return writer->Write(lines); });
    });
  }

  grpc::Status ImportState(ServerContext* context, grpc::ServerReader<v1::ImportPart>* parts,
                           v1::ImportResponse* response) override {
    return AsAdmin(context, [&] {
      v1::ImportPart first;
      parts->Read(&first);
      bool last = first.last();
      const auto read = [&](v1::ImportPart& part) -> absl::StatusOr<bool> {
        if (last) return false;
        if (!parts->Read(&part)) return absl::CancelledError("the import ended before its last part");
        last = part.last();
        return true;
      };
      return states_.Import(std::move(first), read, *response);
    });
  }

  grpc::Status DropState(ServerContext* context, const v1::StateName* request, v1::Done* /*response*/) override {
    return AsAdmin(context, [&] { return states_.Drop(*request); });
  }

  grpc::Status Backup(ServerContext* context, const v1::BackupRequest* request, v1::Done* /*response*/) override {
    return AsAdmin(context, [&] { return deployments_.Backup(request->folder()); });
  }

 private:
  grpc::Status Change(ServerContext* context, const std::string& name, v1::Deployment* response,
                      const Deployments::Change& change) const {
    return AsAdmin(context, [&] { return Into(response, deployments_.Apply(name, change)); });
  }

  Abandoned AbandonedBy(ServerContext* context) const {
    return [this, context] { return deployments_.stopping() || context->IsCancelled(); };
  }

  absl::Status Receive(ServerContext& context, grpc::ServerReader<v1::UploadPart>& parts,
                       const std::filesystem::path& path) const {
    const size_t limit = gateway_.limits().max_upload_bytes;
    std::ofstream file(path, std::ios::binary);
    size_t bytes = 0;
    for (v1::UploadPart part; file && parts.Read(&part);) {
      bytes += part.piece().size();
      if (bytes > limit) return OverLimit("the start of the upload", bytes, limit, "max-upload-bytes");
      file << part.piece();
    }
    if (!file.flush()) return absl::ErrnoToStatus(errno, "cannot store the upload");
    // An upload that was cut off ends as a whole one does.
    return context.IsCancelled() ? absl::CancelledError("the upload was cut off") : absl::OkStatus();
  }

  Gateway& gateway_;
  Workers& workers_;
  Deployments& deployments_;
  StateAdmin states_;
};

}  // namespace

std::shared_ptr<grpc::Service> MakeAdminService(Gateway& gateway, Workers& workers, Deployments& deployments) {
  return std::make_shared<AdminService>(gateway, workers, deployments);
}

}  // namespace drpc
