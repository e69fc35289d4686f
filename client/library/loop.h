// Decides which thread does a client's work.
#pragma once

#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "client/library/router.h"

namespace drpc {

// One thread at a time drives the router and polls gRPC. A blocking caller that is alone does so itself, so that its
// call changes no threads. As soon as there is another call the loop's own thread takes over, and it alone runs users'
// callbacks. While nothing is outstanding, nobody drives. Safe to share between threads.
class ClientLoop {
 public:
  // If `servers` is an error, every call gives it.
  ClientLoop(const absl::StatusOr<std::vector<wire::Endpoint>>& servers, const ClientOptions& options);

  // Returns the call's id.
  uint64_t Start(ClientCall&& call);
  absl::StatusOr<trident::Reply> Wait(ClientCall&& call);
  void Cancel(uint64_t id, absl::Status why);

  // Ends every call. It must come before the destructor.
  void Stop();

 private:
  enum class Driver : uint8_t { kNobody, kCaller, kOwnThread };
  using Lock = std::unique_lock<std::mutex>;

  void Prepare(ClientCall& call);
  void Alert();
  void HandToOwnThread();
  void Serve();
  void CatchUp();
  void Step(Lock& lock);
  void Rest();
  bool Poll(gpr_timespec until);
  void OnAlerted(bool ok);

  ClientOptions options_;
  std::atomic<uint64_t> last_id_ = 0;
  grpc::CompletionQueue queue_;

  // The driver's.
  Router router_;
  std::vector<ClientCall> from_callbacks_;
  std::vector<ClientCall> adding_;
  trident::Deadline rested_at_;

  // Guards all that follows.
  std::mutex mutex_;
  std::condition_variable own_turn_;
  Driver driver_ = Driver::kNobody;
  std::vector<ClientCall> inbox_;
  std::vector<std::pair<uint64_t, absl::Status>> cancels_;
  // Why calls are refused, if they are.
  absl::Status refusal_;
  bool stopping_ = false;
  bool alerted_ = false;
  grpc::Alarm alarm_;
  wire::EventOf<ClientLoop> alert_{this, &ClientLoop::OnAlerted};
  std::thread thread_;
};

// The deadline that is `timeout` from now, however long that is.
inline trident::Deadline After(std::chrono::nanoseconds timeout) {
  return trident::Clock::now() + std::min<std::chrono::nanoseconds>(timeout, wire::kLongestTimeout);
}

}  // namespace drpc
