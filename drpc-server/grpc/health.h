// grpc.health.v1.Health. gRPC's own is a callback service: see door.h for what that costs.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "client/wire/transport.h"
#include "drpc-server/gateway/failure.h"
#include "drpc/v1/drpc.grpc.pb.h"
#include "grpc/health/v1/health.grpc.pb.h"

namespace drpc {

class HealthService final : public grpc::health::v1::Health::Service {
 public:
  using Request = grpc::health::v1::HealthCheckRequest;
  using Response = grpc::health::v1::HealthCheckResponse;

  // Watchers are told, and their calls end.
  void StopServing() {
    const std::lock_guard lock(mutex_);
    serving_ = false;
    stopped_.notify_all();
  }

  grpc::Status Check(grpc::ServerContext* /*context*/, const Request* request, Response* response) override {
    *response = StatusOf(*request);
    return response->status() == Response::SERVICE_UNKNOWN ? grpc::Status(grpc::NOT_FOUND, "no such service")
                                                           : grpc::Status::OK;
  }

  grpc::Status Watch(grpc::ServerContext* context, const Request* request,
                     grpc::ServerWriter<Response>* writer) override {
    const Response first = StatusOf(*request);
    writer->Write(first);
    std::unique_lock lock(mutex_);
    // The synchronous API gives no signal when a watcher leaves.
    while (serving_ && !context->IsCancelled()) stopped_.wait_for(lock, std::chrono::seconds(1));
    lock.unlock();
    if (const Response last = StatusOf(*request); last.status() != first.status()) writer->Write(last);
    return wire::ToGrpc(ShuttingDown());
  }

 private:
  Response StatusOf(const Request& request) {
    const bool known = request.service().empty() || request.service() == v1::Drpc::service_full_name();
    const std::lock_guard lock(mutex_);
    Response response;
    response.set_status(serving_ ? Response::SERVING : Response::NOT_SERVING);
    if (!known) response.set_status(Response::SERVICE_UNKNOWN);
    return response;
  }

  std::mutex mutex_;
  std::condition_variable stopped_;
  bool serving_ = true;
};

}  // namespace drpc
