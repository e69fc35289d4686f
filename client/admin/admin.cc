#include "drpc/admin.h"

#include <cerrno>
#include <fstream>
#include <vector>

#include "client/admin/rpc.h"
#include "drpc/v1/admin.grpc.pb.h"
#include "trident/text.h"
#include "trident/text/random_name.h"

namespace drpc {
namespace {

using Stub = v1::Admin::Stub;

constexpr size_t kPieceBytes = size_t{1} << 20;

}  // namespace

Admin::Admin(std::string_view servers, const Credentials& credentials)
    : target_(std::make_shared<Target>(wire::ParseEndpoints(servers, credentials))) {}

absl::StatusOr<v1::DeployResponse> Admin::Deploy(const Bundle& bundle, const Progress& progress) const {
  if (bundle.archive == nullptr) return Rpc::Unary(*target_, &Stub::Deploy, bundle.request);
  std::ifstream file(*bundle.archive, std::ios::binary | std::ios::ate);
  if (!file) return absl::ErrnoToStatus(errno, bundle.archive->string());
  const size_t total = file.tellg();
  file.seekg(0);

  v1::DeployResponse response;
  absl::Status status = Rpc::Make<Stub>(*target_, [&](Stub& stub, grpc::ClientContext& context) {
    const auto writer = stub.Upload(&context, &response);
    v1::UploadPart part;
    *part.mutable_request() = bundle.request;
    // A write fails if the server has already answered, and Finish then gives that answer.
    for (size_t sent = 0; writer->Write(part) && sent < total;) {
      std::string& piece = *part.mutable_piece();
      piece.resize(std::min(kPieceBytes, total - sent));
      if (!file.read(piece.data(), std::ssize(piece))) {
        context.TryCancel();
        static_cast<void>(writer->Finish());
        return grpc::Status(grpc::DATA_LOSS, bundle.archive->string() + ": cannot read the whole file");
      }
      sent += piece.size();
      if (progress) progress(sent, total);
    }
    writer->WritesDone();
    return writer->Finish();
  });
  if (!status.ok()) return status;
  return response;
}

absl::StatusOr<v1::ListResponse> Admin::List() const { return Rpc::Unary(*target_, &Stub::List, v1::ListRequest()); }

absl::StatusOr<v1::Deployment> Admin::Status(const std::string& name) const {
  return Rpc::Unary(*target_, &Stub::Status, Named(name));
}

absl::Status Admin::Logs(const v1::LogsRequest& request, const std::function<bool(const v1::LogLines&)>& see) const {
  return Rpc::Download(*target_, &Stub::Logs, request, see);
}

absl::StatusOr<v1::Deployment> Admin::Activate(const std::string& name) const {
  return Rpc::Unary(*target_, &Stub::Activate, Named(name));
}

absl::StatusOr<v1::Deployment> Admin::Deactivate(const std::string& name) const {
  return Rpc::Unary(*target_, &Stub::Deactivate, Named(name));
}

absl::StatusOr<v1::Deployment> Admin::Rollback(const std::string& name, uint64_t version) const {
  auto request = Named<v1::RollbackRequest>(name);
  request.set_version(version);
  return Rpc::Unary(*target_, &Stub::Rollback, request);
}

absl::Status Admin::Undeploy(const std::string& name) const {
  return Rpc::Unary(*target_, &Stub::Undeploy, Named(name)).status();
}

absl::StatusOr<v1::PushResponse> Admin::Push(const v1::PushRequest& request) const {
  const std::vector<std::shared_ptr<const Target>> members = target_->Members();
  if (members.empty()) return Rpc::Unary(*target_, &Stub::Push, request);
  v1::PushRequest to_any = request;
  to_any.set_one_of_several(true);
  // With an id it is harmless to send again what a server that was lost may have committed.
  if (to_any.id().empty()) to_any.set_id(trident::RandomName());
  std::string failures;
  for (size_t tried = 0, first = target_->pushed_to; tried < members.size(); ++tried) {
    target_->pushed_to = (first + tried) % members.size();
    absl::StatusOr<v1::PushResponse> pushed =
        Rpc::Unary(*members[(first + tried) % members.size()], &Stub::Push, to_any);
    if (!absl::IsUnavailable(pushed.status())) return pushed;
    failures += (failures.empty() ? "" : "; ") + std::string(pushed.status().message());
  }
  return absl::UnavailableError("no server took the push: " + failures);
}

absl::StatusOr<v1::ListStatesResponse> Admin::ListStates(const std::string& deployment) const {
  return Rpc::Unary(*target_, &Stub::ListStates, Named(deployment));
}

absl::StatusOr<std::string> Admin::GetEntry(const v1::StateName& state, const std::vector<std::string>& key) const {
  v1::GetEntryRequest request;
  *request.mutable_state() = state;
  *request.mutable_key() = {key.begin(), key.end()};
  const absl::StatusOr<v1::EntryLines> entry = Rpc::Unary(*target_, &Stub::GetEntry, request);
  if (!entry.ok()) return entry.status();
  return entry->text();
}

absl::Status Admin::ExportState(const v1::StateName& state, const std::function<bool(std::string_view)>& see) const {
  return Rpc::Download(*target_, &Stub::ExportState, state,
                       [&](const v1::EntryLines& lines) { return see(lines.text()); });
}

absl::StatusOr<v1::ImportResponse> Admin::ImportState(const v1::StateName& state, std::istream& lines,
                                                      bool replace) const {
  v1::ImportResponse response;
  absl::Status status = Rpc::Make<Stub>(*target_, [&](Stub& stub, grpc::ClientContext& context) {
    const auto writer = stub.ImportState(&context, &response);
    v1::ImportPart part;
    *part.mutable_state() = state;
    part.set_replace(replace);
    do {
      std::string& text = *part.mutable_text();
      text.resize(kPieceBytes);
      text.resize(lines.read(text.data(), kPieceBytes).gcount());
      part.set_last(lines.eof() && !lines.bad());
    } while (writer->Write(part) && lines.good());
    writer->WritesDone();
    const grpc::Status finished = writer->Finish();
    return lines.bad() ? grpc::Status(grpc::DATA_LOSS, "cannot read the whole input") : finished;
  });
  if (!status.ok()) return status;
  return response;
}

absl::Status Admin::DropState(const v1::StateName& state) const {
  return Rpc::Unary(*target_, &Stub::DropState, state).status();
}

absl::Status Admin::Backup(const std::string& folder) const {
  if (!trident::IsUtf8(folder)) return absl::InvalidArgumentError("the folder's path is not valid UTF-8");
  v1::BackupRequest request;
  request.set_folder(folder);
  return Rpc::Unary(*target_, &Stub::Backup, request).status();
}

}  // namespace drpc
