#include "drpc/client.h"

#include <utility>

#include "client/library/loop.h"

namespace drpc {
namespace {

absl::StatusOr<std::string> TextOf(absl::StatusOr<trident::Reply> reply) {
  if (!reply.ok()) return std::move(reply).status();
  return std::move(reply->text);
}

}  // namespace

absl::Status CheckServers(std::string_view servers, const Credentials& credentials) {
  return wire::ParseEndpoints(servers, credentials).status();
}

Client::Client(std::string_view servers, const ClientOptions& options)
    : loop_(std::make_shared<ClientLoop>(wire::ParseEndpoints(servers, options.credentials), options)) {}

Client::~Client() { loop_->Stop(); }

absl::StatusOr<std::string> Client::Execute(std::string_view function, std::string_view args) {
  return TextOf(Call(function, {.args = std::string(args)}));
}

absl::StatusOr<std::string> Client::Execute(std::string_view function, std::string_view args,
                                            std::chrono::nanoseconds timeout) {
  return TextOf(Call(function, {.args = std::string(args), .deadline = After(timeout)}));
}

std::future<absl::StatusOr<std::string>> Client::ExecuteAsync(std::string_view function, std::string_view args) {
  std::promise<absl::StatusOr<std::string>> promise;
  auto future = promise.get_future();
  ExecuteAsync(function, args, [promise = std::move(promise)](absl::StatusOr<std::string> result) mutable {
    promise.set_value(std::move(result));
  });
  return future;
}

void Client::ExecuteAsync(std::string_view function, std::string_view args, Callback callback) {
  loop_->Start(
      {.function = std::string(function), .call = {.args = std::string(args)}, .text_done = std::move(callback)});
}

absl::StatusOr<trident::Reply> Client::Call(std::string_view function, trident::Call call) {
  return loop_->Wait({.function = std::string(function), .call = std::move(call)});
}

trident::Cancel Client::Dispatch(std::string_view function, trident::Call call, trident::Done done) {
  const uint64_t id =
      loop_->Start({.function = std::string(function), .call = std::move(call), .done = std::move(done)});
  return [weak = std::weak_ptr(loop_), id](absl::Status why) {
    if (const std::shared_ptr<ClientLoop> loop = weak.lock()) loop->Cancel(id, std::move(why));
  };
}

}  // namespace drpc
