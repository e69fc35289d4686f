// One thread of the network, and the connections on it.
#pragma once

// Asio uses std::exchange without including it.
#include <utility>
//
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <list>
#include <thread>

#include "drpc-server/tcp/network.h"

namespace boost::asio::ssl {
class context;  // NOLINT(readability-identifier-naming)
}

namespace drpc::tcp {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;
using Socket = asio::basic_stream_socket<asio::ip::tcp, asio::io_context::executor_type>;

// What the connections of one port share.
struct Port {
  PortOptions options;
  std::shared_ptr<asio::ssl::context> tls;
};

// A connection, as its loop sees it.
class Member {
 public:
  virtual const Port& port() const = 0;
  // Whether it waits for the server, and whether it waits for a peer that is in the middle of something.
  virtual bool paused() const = 0;
  virtual bool peer_is_due() const = 0;

  // Closes it once the request under way is answered.
  virtual void Retire() = 0;
  virtual void Close() = 0;

  // The sweeps since a byte last moved.
  int quiet_sweeps = 0;

 protected:
  ~Member() = default;
};

// But for its constructor, destructor and `context`, it is for its own thread.
struct Loop {
  using Members = std::list<std::shared_ptr<Member>>;

  Loop(std::chrono::nanoseconds stall_timeout, size_t max_members);
  ~Loop();

  // False if there is no room.
  bool MakeRoom();
  void NoteProgress(Members::iterator member);
  // `visit` may close the member.
  void ForEach(const std::function<void(Member&)>& visit);

  asio::io_context context{1};
  // The open connections, the quietest first.
  Members members;

 private:
  void SweepLater();

  std::chrono::nanoseconds stall_timeout_;
  size_t max_members_;
  asio::steady_timer sweep_{context};
  bool sweep_due_ = false;
  asio::executor_work_guard<asio::io_context::executor_type> work_{context.get_executor()};
  std::thread thread_;
};

// Null if `tls` has no certificate.
absl::StatusOr<std::shared_ptr<asio::ssl::context>> MakeTlsContext(const TlsOptions& tls);

// On the loop's thread. The connection keeps `port` until nothing of it is left.
void Serve(Loop& loop, std::shared_ptr<const Port> port, Socket socket);

}  // namespace drpc::tcp
