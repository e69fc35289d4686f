// An outside worker whose every message is the test's own.
#pragma once

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>

#include <deque>
#include <vector>

#include "client/wire/endpoint.h"
#include "client/wire/transport.h"
#include "drpc/v1/worker.grpc.pb.h"
#include "tests/workers/host.h"

namespace drpc {

class Puppet {
 public:
  struct Options {
    std::vector<std::string> functions = {"f"};
    uint32_t max_calls = 100;
    bool repeatable = false;
    bool writes_state = false;
    std::string token = kAdminToken;
  };

  explicit Puppet(const Host& host) : Puppet(host, Options()) {}
  Puppet(const Host& host, const Options& options) {
    const wire::Endpoint server = wire::ParseEndpoints(host.address(), {.token = options.token}).value().front();
    server.Authorize(context_);
    stream_ = v1::Worker::NewStub(server.Connect())->Attach(&context_);
    v1::FromWorker first;
    first.mutable_hello()->set_name("puppet");
    for (const std::string& name : options.functions) {
      v1::WorkerFunction& function = *first.mutable_hello()->add_functions();
      function.set_name(name);
      function.set_max_calls(options.max_calls);
      function.set_repeatable(options.repeatable);
      function.set_writes_state(options.writes_state);
    }
    Send(first);
    Read();
  }
  ~Puppet() { Die(); }

  void Send(const v1::FromWorker& message) { stream_->Write(message); }
  void Answer(v1::WorkerReply reply) {
    v1::FromWorker message;
    *message.add_replies() = std::move(reply);
    Send(message);
  }
  void Answer(const v1::WorkerCall& call) { Answer(Echo(call)); }
  static v1::WorkerReply Echo(const v1::WorkerCall& call) {
    v1::WorkerReply reply;
    reply.set_id(call.id());
    reply.set_output(call.args());
    return reply;
  }
  void GiveBack(const v1::WorkerCall& call) {
    v1::WorkerReply reply;
    reply.set_id(call.id());
    reply.set_not_begun(true);
    Answer(reply);
  }
  void Drain() {
    v1::FromWorker message;
    message.set_draining(true);
    Send(message);
  }
  void Call(uint64_t id, uint64_t parent_id, const std::string& function) {
    v1::FromWorker message;
    v1::NestedCall& call = *message.add_nested_calls();
    call.set_id(id);
    call.set_parent_id(parent_id);
    call.set_function(function);
    Send(message);
  }
  void Die() { context_.TryCancel(); }

  // Each waits for the next of its kind, and gives an empty one if the stream ends first.
  v1::WorkerCall NextCall() { return Next(calls_); }
  uint64_t NextCancel() { return Next(cancels_); }
  v1::WorkerReply NextNestedReply() { return Next(nested_replies_); }
  // "drained" or "give back".
  std::string NextOrder() { return Next(orders_); }

  // Waits for the end of the stream, having closed its own side or not.
  std::string End(bool close = false) {
    if (close) stream_->WritesDone();
    while (Read()) {
    }
    return Describe(wire::FromGrpc(stream_->Finish()));
  }

 private:
  bool Read() {
    v1::ToWorker message;
    if (!stream_->Read(&message)) return false;
    std::ranges::copy(message.calls(), std::back_inserter(calls_));
    std::ranges::copy(message.cancel_ids(), std::back_inserter(cancels_));
    std::ranges::copy(message.nested_replies(), std::back_inserter(nested_replies_));
    if (message.drained()) orders_.emplace_back("drained");
    if (message.give_back()) orders_.emplace_back("give back");
    return true;
  }

  template <typename Item>
  Item Next(std::deque<Item>& items) {
    while (items.empty()) {
      if (!Read()) return {};
    }
    Item item = std::move(items.front());
    items.pop_front();
    return item;
  }

  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::FromWorker, v1::ToWorker>> stream_;
  std::deque<v1::WorkerCall> calls_;
  std::deque<uint64_t> cancels_;
  std::deque<v1::WorkerReply> nested_replies_;
  std::deque<std::string> orders_;
};

}  // namespace drpc
