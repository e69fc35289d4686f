#include "drpc-server/api/relay.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <chrono>
#include <limits>
#include <system_error>
#include <utility>

#include "client/wire/transport.h"
#include "drpc-server/admin/admin_only.h"
#include "drpc-server/gateway/failure.h"
#include "drpc-server/grpc/caller.h"

namespace drpc::api {
namespace {

constexpr size_t kMostTasks = 64;

std::unique_ptr<Message> NewMessage(const google::protobuf::Descriptor* type) {
  return std::unique_ptr<Message>(google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

// Waits for the one operation that is under way, and says whether it succeeded. False too once a queue is shut down.
bool Await(grpc::CompletionQueue& queue) {
  void* tag = nullptr;
  bool ok = false;
  return queue.Next(&tag, &ok) && ok;
}

}  // namespace

// It has no port, so the API works with the gRPC door closed too.
class Relay::Server {
 public:
  explicit Server(const std::vector<NamedService>& services) {
    grpc::ServerBuilder builder;
    grpc::ChannelArguments arguments;
    wire::Tune([&](const char* name, int value) {
      builder.AddChannelArgument(name, value);
      arguments.SetInt(name, value);
    });
    builder.SetSyncServerOption(grpc::ServerBuilder::CQ_TIMEOUT_MSEC, std::numeric_limits<int>::max());
    for (const NamedService& named : services) builder.RegisterService(named.service);
    // With a queue of ours, gRPC's idle thread does not take turns to poll sockets, which would slow every call.
    unused_queue_ = builder.AddCompletionQueue();
    server_ = builder.BuildAndStart();
    channel_ = server_->InProcessChannel(arguments);
  }

  ~Server() {
    server_->Shutdown(std::chrono::system_clock::now());
    unused_queue_->Shutdown();
    Await(*unused_queue_);
  }

  // On the wire, every kind of method is a stream both ways.
  absl::Status Call(grpc::ClientContext& context, const Method& method, const Messages& requests,
                    const std::function<bool(const Message&)>& see) const {
    grpc::CompletionQueue queue;
    const auto stream = grpc::TemplatedGenericStub<Message, Message>(channel_).PrepareCall(
        &context, "/" + method.service()->full_name() + "/" + method.name(), &queue);
    void* const tag = &queue;
    stream->StartCall(tag);
    // A write fails if the service has already answered, and Finish then gives that answer.
    bool open = Await(queue);
    for (size_t i = 0; open && i < requests.size(); ++i) {
      stream->Write(*requests[i], tag);
      open = Await(queue);
    }
    stream->WritesDone(tag);
    Await(queue);
    const std::unique_ptr<Message> reply = NewMessage(method.output_type());
    for (bool wanted = true; stream->Read(reply.get(), tag), Await(queue);) {
      wanted = wanted && see(*reply);
      if (!wanted) context.TryCancel();
    }
    grpc::Status status;
    stream->Finish(&status, tag);
    Await(queue);
    queue.Shutdown();
    Await(queue);
    const bool full = context.GetServerTrailingMetadata().contains(kQueueFullTrailer);
    return full ? Fail(Failure::kQueueFull, status.error_message()) : wire::FromGrpc(status);
  }

 private:
  std::unique_ptr<grpc::ServerCompletionQueue> unused_queue_;
  std::unique_ptr<grpc::Server> server_;
  std::shared_ptr<grpc::Channel> channel_;
};

Relay::Relay(std::vector<NamedService> services, std::string admin_token)
    : services_(std::move(services)), admin_token_(std::move(admin_token)) {}

Relay::~Relay() = default;

std::vector<const Method*> Relay::Methods() const {
  std::vector<const Method*> methods;
  for (const NamedService& named : services_) {
    const auto* service = google::protobuf::DescriptorPool::generated_pool()->FindServiceByName(named.name);
    for (int i = 0; i < service->method_count(); ++i) methods.push_back(service->method(i));
  }
  return methods;
}

trident::Cancel Relay::Start(Task task) try {
  const std::lock_guard lock(mutex_);
  tasks_.remove_if(
      [](const auto& running) { return running.wait_for(std::chrono::seconds(0)) == std::future_status::ready; });
  if (tasks_.size() >= kMostTasks) return nullptr;
  auto context = std::make_shared<grpc::ClientContext>();
  AuthorizeInProcess(*context, admin_token_);
  tasks_.push_back(std::async(std::launch::async, [this, context, task = std::move(task)]() mutable {
    // A future keeps its function, and with it whatever that holds, until it is destroyed.
    const std::shared_ptr<grpc::ClientContext> used = std::move(context);
    std::exchange(task, nullptr)([&](const Method& method, const Messages& requests, const auto& see) {
      return server().Call(*used, method, requests, see);
    });
  }));
  return [context = std::weak_ptr(context)](const absl::Status& /*cause*/) {
    if (const auto running = context.lock()) running->TryCancel();
  };
} catch (const std::system_error& /*no_thread*/) {
  return nullptr;
}

Relay::Server& Relay::server() {
  std::call_once(started_, [this] { server_ = std::make_unique<Server>(services_); });
  return *server_;
}

std::unique_ptr<Message> NewRequest(const Method& method) { return NewMessage(method.input_type()); }

}  // namespace drpc::api
