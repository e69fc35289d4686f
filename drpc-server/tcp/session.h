// A protocol and a connection, as each sees the other.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "trident/call.h"

namespace drpc::tcp {

struct Peer {
  // Under TLS, or on this machine.
  bool confidential = false;
  // The common name of its verified certificate, if it showed one.
  std::string certificate_name;
};

struct Output {
  std::string head;
  // A large one is sent without a copy.
  std::string body;
  // Ends the connection.
  bool last = false;
};

// Requests are answered one at a time, in order. Only Answer and SendPart may be called from outside
// Session::Receive.
class Connection {
 public:
  virtual const Peer& peer() const = 0;

  virtual void Send(Output output) = 0;

  // Holds back further input until Answer. The result keeps the connection and its session, and must be dropped soon
  // after that.
  virtual std::shared_ptr<Connection> Pause() = 0;
  // `cancel` is called if the peer goes away during this pause.
  virtual void OnLoss(trident::Cancel cancel) = 0;
  // During a pause, from a thread that may block until `bytes` have been sent. False if the peer has gone. Whatever is
  // sent next must start with `next_prefix`, which refers to a constant and stands in for the session's answer_prefix.
  virtual bool SendPart(std::string bytes, std::string_view next_prefix) = 0;
  // Ends the pause, from any thread.
  virtual void Answer(Output output) = 0;

 protected:
  ~Connection() = default;
};

class Session {
 public:
  virtual ~Session() = default;

  // Returns how many bytes it used. The rest, which may not pass kLongestLookahead, is offered again; after a 0, only
  // once more has come.
  virtual size_t Receive(std::string_view bytes) = 0;
  // Whether it has used a part of a request, and needs the rest.
  virtual bool mid_request() const = 0;
  // What every answer starts with. Sending it early tells a peer that has only finished writing from one that has gone.
  virtual std::string_view answer_prefix() const { return {}; }
  // The connection broke, as it does when the peer closes it with an answer unread.
  virtual void OnReset() {}
};

inline constexpr size_t kLongestLookahead = size_t{96} << 10;

}  // namespace drpc::tcp
