// How both ends use gRPC.
#pragma once

#include <absl/synchronization/mutex.h>
#include <grpc/grpc.h>
#include <grpcpp/support/status.h>

#include <string>

#include "absl/status/status.h"

namespace drpc::wire {

// The tag of an operation on a completion queue.
class Event {
 public:
  virtual void Happen(bool ok) = 0;

 protected:
  ~Event() = default;
};

// An event that calls a method of the object that it is a member of.
template <typename Owner>
class EventOf final : public Event {
 public:
  EventOf(Owner* owner, void (Owner::*method)(bool)) : owner_(owner), method_(method) {}

  void* tag() { return static_cast<Event*>(this); }
  void Happen(bool ok) override { (owner_->*method_)(ok); }

 private:
  Owner* owner_;
  void (Owner::*method_)(bool);
};

inline constexpr int kKeepaliveMs = 30'000;

// Calls set(name, value) with the channel arguments of both ends.
template <typename Set>
void Tune(Set set, int keepalive_ms = kKeepaliveMs) {
  // Debian's Abseil looks for deadlocks even in a release build, which triples the cost of each of gRPC's locks.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  // Sizes and deadlines are checked by the gateway, whose errors name them.
  set(GRPC_ARG_MINIMAL_STACK, 1);
  set(GRPC_ARG_MAX_RECEIVE_MESSAGE_LENGTH, -1);
  set(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // A peer that vanished without closing its connection would otherwise hold its calls for good.
  set(GRPC_ARG_KEEPALIVE_TIME_MS, keepalive_ms);
  set(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
}

inline grpc::Status ToGrpc(const absl::Status& status) {
  return {static_cast<grpc::StatusCode>(status.code()), std::string(status.message())};
}

inline absl::Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

}  // namespace drpc::wire
