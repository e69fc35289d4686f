#include "client/admin/rpc.h"
#include "drpc/v1/monitor.grpc.pb.h"

namespace drpc {

using Stub = v1::Monitor::Stub;

absl::StatusOr<v1::Report> Admin::Plans(const std::string& deployment) const {
  v1::PlansRequest request;
  request.set_deployment(trident::Printable(deployment));
  return Rpc::Unary(*target_, &Stub::Plans, request);
}

absl::StatusOr<v1::HistoryResponse> Admin::History(const v1::HistoryRequest& request) const {
  return Rpc::Unary(*target_, &Stub::History, request);
}

absl::StatusOr<v1::RecentCallsResponse> Admin::RecentCalls(const v1::RecentCallsRequest& request) const {
  return Rpc::Unary(*target_, &Stub::RecentCalls, request);
}

absl::StatusOr<v1::ProfileResponse> Admin::Profile(const v1::ProfileRequest& request) const {
  return Rpc::Unary(*target_, &Stub::Profile, request);
}

}  // namespace drpc
