// A client's outstanding calls: where each goes, and when it is given up.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "client/library/servers.h"
#include "drpc/client.h"

namespace drpc {

struct ClientCall {
  uint64_t id = 0;
  std::string function;
  trident::Call call;
  // One of these two is set. A text callback is not wrapped as the other kind, which would cost an allocation.
  trident::Done done;
  Client::Callback text_done;

  void Finish(absl::StatusOr<trident::Reply>&& result);
};

// Used only by the thread that polls its queue. Callbacks must not call back into it.
class Router final : Link::Listener {
 public:
  Router(const std::vector<wire::Endpoint>& endpoints, bool wait_for_server, grpc::CompletionQueue& queue)
      : servers_(endpoints, queue, *this), wait_for_server_(wait_for_server) {}

  void Add(ClientCall&& call);
  void Cancel(uint64_t id, const absl::Status& why);

  // Sends what can be sent and ends what has expired. Returns when it is next due, if no event comes first.
  trident::Deadline Advance();

  // Whether nothing is outstanding or unsent.
  bool idle();

  // Ends every call and link. The queue must then be polled, with Advance, until closed().
  void Close(const absl::Status& why);
  bool closed() { return servers_.routes().empty(); }

 private:
  struct Outstanding : ClientCall {
    Route* route = nullptr;
    bool sent = false;
    // The request of a call that travels alone, which has taken over the argument.
    grpc::ByteBuffer alone;
    size_t alone_args_bytes = 0;
  };
  using Calls = absl::flat_hash_map<uint64_t, Outstanding>;

  void OnResponse(Link& link, wire::Response&& response) override;
  void OnEnded(Link& link, const absl::Status& status) override;

  trident::Deadline Assign();
  void Send(Route& route);
  void Expire();
  void Unassign(Outstanding& call);
  void AwaitRoute(uint64_t id);
  void Finish(Calls::iterator call, absl::StatusOr<trident::Reply>&& result);
  template <typename Predicate>
  std::vector<uint64_t> IdsWhere(Predicate predicate) const;

  Servers servers_;
  bool wait_for_server_;
  Calls calls_;
  // Calls that have no route yet; some may have ended.
  std::vector<uint64_t> unassigned_;
  // No call expires before this.
  trident::Deadline next_expiry_ = trident::kNoDeadline;
};

}  // namespace drpc
