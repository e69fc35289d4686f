#include "drpc-server/tcp/network.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <boost/asio/dispatch.hpp>
#include <future>

#include "drpc-server/tcp/loop.h"

namespace drpc::tcp {
namespace {

using Tcp = asio::ip::tcp;

// A stall is noticed after this many sweeps, which run only while a peer is due.
constexpr int kSweepsPerStall = 4;
// How long a caller that is slow to read its last answer may delay a shutdown.
constexpr std::chrono::seconds kDeliveryTime(5);
// The pause after the system had no descriptor or memory for a connection.
constexpr std::chrono::milliseconds kAcceptPause(50);

template <typename Task>
void RunOn(Loop& loop, Task task) {
  std::promise<void> ran;
  const std::future<void> finished = ran.get_future();
  asio::post(loop.context, [&task, ran = std::move(ran)]() mutable {
    task();
    ran.set_value();
  });
  finished.wait();
}

// A name with several addresses gives its first IPv4 one, which is what Java's clients choose.
Tcp::endpoint Resolve(asio::io_context& context, std::string host, int port) {
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const auto found = Tcp::resolver(context).resolve(host, std::to_string(port), Tcp::resolver::numeric_service);
  const auto v4 =
      std::find_if(found.begin(), found.end(), [](auto& entry) { return entry.endpoint().address().is_v4(); });
  return *(v4 != found.end() ? v4 : found.begin());
}

}  // namespace

Loop::Loop(std::chrono::nanoseconds stall_timeout, size_t max_members)
    : stall_timeout_(stall_timeout), max_members_(max_members), thread_([this] { context.run(); }) {}

Loop::~Loop() {
  context.stop();
  thread_.join();
}

bool Loop::MakeRoom() {
  if (members.size() < max_members_) return true;
  const auto quietest = std::ranges::find_if(members, [](const auto& member) { return !member->paused(); });
  if (quietest == members.end()) return false;
  std::shared_ptr(*quietest)->Close();
  return true;
}

void Loop::NoteProgress(Members::iterator member) {
  (*member)->quiet_sweeps = 0;
  members.splice(members.end(), members, member);
  SweepLater();
}

void Loop::ForEach(const std::function<void(Member&)>& visit) {
  for (const std::shared_ptr<Member>& member : Members(members)) visit(*member);
}

void Loop::SweepLater() {
  if (std::exchange(sweep_due_, true)) return;
  sweep_.expires_after(stall_timeout_ / kSweepsPerStall);
  sweep_.async_wait([this](ErrorCode /*error*/) {
    sweep_due_ = false;
    ForEach([this](Member& member) {
      if (!member.peer_is_due()) return;
      if (++member.quiet_sweeps > kSweepsPerStall) member.Close();
      SweepLater();
    });
  });
}

class Network::Listener final : public Door {
 public:
  Listener(std::shared_ptr<Network> network, Port port) : network_(std::move(network)), port_(std::move(port)) {}

  ~Listener() override {
    RunOn(home(), [this] {
      acceptor_.close();
      pause_.cancel();
      lease_.reset();
    });
    TellConnections(&Member::Retire);
    if (released_.wait_for(kDeliveryTime) == std::future_status::timeout) TellConnections(&Member::Close);
    released_.wait();
  }

  // Throws boost::system::system_error.
  void Open() {
    const Tcp::endpoint endpoint = Resolve(home().context, port_.options.host, port_.options.port);
    acceptor_.open(endpoint.protocol());
    fcntl(acceptor_.native_handle(), F_SETFD, FD_CLOEXEC);
    acceptor_.non_blocking(true);
    // Connections inherit these.
    acceptor_.set_option(Tcp::no_delay(true));
    acceptor_.set_option(Tcp::socket::keep_alive(true));
    acceptor_.set_option(Tcp::socket::reuse_address(true));
    acceptor_.bind(endpoint);
    acceptor_.listen();
    bound_ = acceptor_.local_endpoint();
    RunOn(home(), [this] { Accept(); });
  }

  std::string_view protocol() const override { return port_.options.protocol; }
  std::string address() const override { return JoinHostPort(port_.options.host, bound_.port()); }

 private:
  Loop& home() const { return *network_->loops_.front(); }

  // With accept4, as Asio's own accept would leave the connection open in the programs that the server starts.
  void Accept() {
    if (lease_ == nullptr) return;
    int descriptor = -1;
    while ((descriptor = accept4(acceptor_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC)) >= 0) {
      Loop& loop = *network_->loops_[accepted_++ % network_->loops_.size()];
      asio::dispatch(loop.context, [&loop, descriptor, protocol = bound_.protocol(), lease = lease_] {
        Socket socket(loop.context);
        ErrorCode error;
        if (socket.assign(protocol, descriptor, error)) close(descriptor);
        if (!error && loop.MakeRoom()) Serve(loop, lease, std::move(socket));
      });
    }
    const auto again = [this, lease = lease_](ErrorCode /*error*/) { Accept(); };
    if (errno == EAGAIN || errno == ECONNABORTED) {
      acceptor_.async_wait(Tcp::socket::wait_read, again);
    } else {
      pause_.expires_after(kAcceptPause);
      pause_.async_wait(again);
    }
  }

  void TellConnections(void (Member::*order)()) {
    for (const std::unique_ptr<Loop>& loop : network_->loops_) {
      RunOn(*loop, [&] {
        loop->ForEach([&](Member& member) {
          if (&member.port() == &port_) (member.*order)();
        });
      });
    }
  }

  std::shared_ptr<const Port> NewLease() {
    std::promise<void> release;
    released_ = release.get_future();
    return {&port_, [release = std::move(release)](const Port* /*port*/) mutable { release.set_value(); }};
  }

  std::shared_ptr<Network> network_;
  Port port_;
  // Ready once no connection or wait holds a copy of `lease_`.
  std::future<void> released_;
  std::shared_ptr<const Port> lease_ = NewLease();
  Tcp::acceptor acceptor_{home().context};
  asio::steady_timer pause_{home().context};
  Tcp::endpoint bound_;
  size_t accepted_ = 0;
};

Network::Network(size_t threads, std::chrono::nanoseconds stall_timeout, size_t max_arriving_bytes)
    : inflow_{.limit = max_arriving_bytes} {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const size_t share = std::max<size_t>(files.rlim_cur / 4 * 3 / threads, 1);
  for (size_t i = 0; i < threads; ++i) loops_.push_back(std::make_unique<Loop>(stall_timeout, share));
}

Network::~Network() = default;

absl::StatusOr<std::unique_ptr<Door>> Network::Listen(PortOptions options) {
  const auto tls = MakeTlsContext(options.tls);
  if (!tls.ok()) return tls.status();
  const std::string purpose = options.protocol + " on " + JoinHostPort(options.host, options.port);
  try {
    auto listener = std::make_unique<Listener>(shared_from_this(), Port{std::move(options), *tls});
    listener->Open();
    return listener;
  } catch (const boost::system::system_error& error) {
    return absl::UnavailableError("cannot listen for " + purpose + ": " + error.code().message());
  }
}

}  // namespace drpc::tcp
