// One connection of framed, binary Thrift.
#pragma once

#include <thrift/protocol/TProtocol.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "drpc-server/tcp/payload.h"
#include "drpc-server/tcp/session.h"

namespace drpc::thrift {

using Protocol = apache::thrift::protocol::TProtocol;

// Finds the messages in the bytes, after a SASL PLAIN handshake if the client begins with one. A service derives from
// it. Bytes that are no message end the connection.
class Session : public tcp::Session {
 public:
  // `setting` names the limit on the one long string that a message may have.
  struct Limit {
    size_t bytes;
    std::string_view setting;
  };

  Session(tcp::Connection& connection, tcp::Inflow& inflow, Limit limit);
  ~Session() override;

  size_t Receive(std::string_view bytes) final;
  bool mid_request() const final { return left_ != 0; }

 protected:
  // Reads the method's arguments from `input`, which has `size` bytes, and answers. Throws Thrift's exceptions.
  virtual void Serve(const std::string& method, Protocol& input, size_t size) = 0;
  // Answers a message that will not be received. `input` has only its start.
  virtual void Refuse(const std::string& method, Protocol& input, const absl::Status& why) = 0;

  // The answer to the latest message. These may be called from any thread during a pause.
  template <typename Result>
  tcp::Output Reply(const Result& result) {
    return Write(apache::thrift::protocol::T_REPLY, [&](Protocol& output) { result.write(&output); });
  }
  // `hint` says what this port is for.
  tcp::Output NoSuchMethod(std::string_view hint);

  tcp::Connection& connection() const { return connection_; }

 private:
  struct Codec;

  size_t Greet(std::string_view bytes);
  size_t BeginFrame(std::string_view bytes);
  size_t ContinueFrame(std::string_view bytes);
  void Deliver(std::string_view message, const absl::Status& refusal);
  tcp::Output Write(apache::thrift::protocol::TMessageType type, absl::FunctionRef<void(Protocol&)> write);
  size_t HangUp();

  tcp::Connection& connection_;
  Limit limit_;
  std::unique_ptr<Codec> codec_;
  bool greeted_ = false;

  tcp::Payload frame_;
  // What has yet to come of a frame, and whether it is dropped.
  size_t left_ = 0;
  bool skipping_ = false;
  std::string method_;
  int32_t sequence_ = 0;
};

}  // namespace drpc::thrift
