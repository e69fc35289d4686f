// The floor for a unary call: a gRPC server that appends "!" and has no engine behind it.
#include <grpcpp/grpcpp.h>

#include <iostream>

#include "echo.grpc.pb.h"

using Service = drpc::v1::Drpc::AsyncService;

// Owns itself from the wait for a request until the reply has been sent.
class Call {
 public:
  Call(Service& service, grpc::ServerCompletionQueue& queue) : service_(service), queue_(queue) {
    service.RequestExecute(&context_, &request_, &writer_, &queue, &queue, this);
  }

  void Advance(bool ok) {
    if (answered_ || !ok) {
      delete this;
      return;
    }
    new Call(service_, queue_);
    answered_ = true;
    response_.set_result(request_.args() + "!");
    writer_.Finish(response_, grpc::Status::OK, this);
  }

 private:
  Service& service_;
  grpc::ServerCompletionQueue& queue_;
  grpc::ServerContext context_;
  drpc::v1::ExecuteRequest request_;
  drpc::v1::ExecuteResponse response_;
  grpc::ServerAsyncResponseWriter<drpc::v1::ExecuteResponse> writer_{&context_};
  bool answered_ = false;
};

int main() {
  Service service;
  int port = 0;
  grpc::ServerBuilder builder;
  builder.AddListeningPort("127.0.0.1:0", grpc::InsecureServerCredentials(), &port).RegisterService(&service);
  auto queue = builder.AddCompletionQueue();
  auto server = builder.BuildAndStart();
  for (int waiting = 0; waiting < 256; ++waiting) new Call(service, *queue);
  std::cout << "ready grpc=127.0.0.1:" << port << '\n' << std::flush;

  void* tag = nullptr;
  bool ok = false;
  while (queue->Next(&tag, &ok)) static_cast<Call*>(tag)->Advance(ok);
}
