// Makes RPCs to this process's own admin services, whatever their methods are.
#pragma once

#include <functional>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "trident/call.h"

namespace google::protobuf {
class Message;
class MethodDescriptor;
}  // namespace google::protobuf

namespace grpc {
class Service;
}

namespace drpc::api {

using Method = google::protobuf::MethodDescriptor;
using Message = google::protobuf::Message;
using Messages = std::vector<std::unique_ptr<Message>>;

struct NamedService {
  // Such as "drpc.v1.Admin".
  std::string name;
  // Synchronous. It must outlive the relay.
  grpc::Service* service;
};

// Safe to share between threads. It holds no thread and no gRPC server until it is first used.
class Relay {
 public:
  // Makes one RPC as the admin, and blocks. `see` gets each reply, and cancels the RPC by returning false.
  using Invoke = std::function<absl::Status(const Method& method, const Messages& requests,
                                            const std::function<bool(const Message&)>& see)>;
  using Task = absl::AnyInvocable<void(const Invoke&)>;

  Relay(std::vector<NamedService> services, std::string admin_token);
  // Waits for the tasks.
  ~Relay();

  // In the order of their services and files.
  std::vector<const Method*> Methods() const;

  // Runs `task` on a thread of its own, as users' code may be holding all of the engine's. The result cancels its RPC.
  // If too many are under way it is empty, and the task is dropped.
  trident::Cancel Start(Task task);

 private:
  class Server;

  Server& server();

  const std::vector<NamedService> services_;
  const std::string admin_token_;
  std::once_flag started_;
  std::unique_ptr<Server> server_;
  std::mutex mutex_;
  std::list<std::future<void>> tasks_;
};

// An empty message of the type that `method` takes.
std::unique_ptr<Message> NewRequest(const Method& method);

}  // namespace drpc::api
