// Calls functions on DRPC servers. Link drpc::client.
#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "drpc/credentials.h"
#include "trident/call.h"

namespace drpc {

class ClientLoop;

struct ClientOptions {
  // For a call that has no deadline of its own. Without either, the server's default applies.
  std::optional<std::chrono::nanoseconds> timeout;
  // While no server can be reached, calls wait for one until their deadline, rather than fail with UNAVAILABLE.
  bool wait_for_server = false;
  Credentials credentials;
};

// Safe to share between threads, and fastest when shared: calls that are waiting travel in one message. It connects on
// first use, and again whenever it has to. A call that may have begun is run again only if its function is safe to
// repeat.
//
// Callbacks run one at a time on the client's own thread. They may start calls, but must not block, throw, or destroy
// the client. Only a call on a client whose servers or credentials are invalid is refused on the caller's thread.
class Client : public trident::Dispatcher {
 public:
  using Callback = absl::AnyInvocable<void(absl::StatusOr<std::string>)>;

  // `servers` is HOST:PORT[,HOST:PORT...], where a DNS name stands for all its addresses. Each call goes to the
  // responsive one with the fewest outstanding. With several, a call may write only states in a shared store.
  explicit Client(std::string_view servers, const ClientOptions& options = {});
  // Calls that are outstanding end with CANCELLED.
  ~Client() override;
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;

  absl::StatusOr<std::string> Execute(std::string_view function, std::string_view args);
  absl::StatusOr<std::string> Execute(std::string_view function, std::string_view args,
                                      std::chrono::nanoseconds timeout);
  std::future<absl::StatusOr<std::string>> ExecuteAsync(std::string_view function, std::string_view args);
  void ExecuteAsync(std::string_view function, std::string_view args, Callback callback);

  // With bytes, typed rows or a deadline, and no copy of the argument.
  absl::StatusOr<trident::Reply> Call(std::string_view function, trident::Call call);
  // The same with a callback, and a way to cancel.
  trident::Cancel Dispatch(std::string_view function, trident::Call call, trident::Done done) override;

 private:
  std::shared_ptr<ClientLoop> loop_;
};

// INVALID_ARGUMENT, which every call would then give, unless Client can use these.
absl::Status CheckServers(std::string_view servers, const Credentials& credentials = {});

}  // namespace drpc
