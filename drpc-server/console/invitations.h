// The one-use tickets by which `drpc console` signs a browser in, so that the admin token is never in a URL.
#pragma once

#include <chrono>
#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "trident/call.h"

namespace drpc::console {

// Safe to share between threads.
class Invitations {
 public:
  struct Invitation {
    std::string ticket;
    trident::Deadline expiry;
    int http_port = 0;
    // Read it through Await.
    bool used = false;
  };

  // None is given until the HTTP port is open.
  void OpenOn(int http_port);

  absl::StatusOr<std::shared_ptr<const Invitation>> Invite();
  // Whether it has been used, by the time that `wait` has passed.
  bool Await(const Invitation& invitation, std::chrono::milliseconds wait);
  // Whether the ticket was good. It is not again.
  bool Redeem(std::string_view ticket);

 private:
  void DropExpired();

  std::mutex mutex_;
  std::condition_variable redeemed_;
  int http_port_ = 0;
  std::list<std::shared_ptr<Invitation>> open_;
};

}  // namespace drpc::console
