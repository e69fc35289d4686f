// A client's outstanding calls: where each goes, and when it is given up. router_failover.cc has what happens to a
// call whose server fails it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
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
  size_t links() { return servers_.routes().size(); }

 private:
  // What is known of a call that its first server did not answer.
  struct Detour {
    // A server that has gone silent with it, and whose answer still counts.
    Route* origin = nullptr;
    // The servers that would not begin it, and the first one's reason.
    std::vector<std::string> declined;
    absl::Status refusal;
    // Not OK if it may have run on a server that was then lost.
    absl::Status lost;
    int losses = 0;
  };

  struct Outstanding : ClientCall {
    Route* origin() const { return detour != nullptr ? detour->origin : nullptr; }
    bool lost() const { return detour != nullptr && !detour->lost.ok(); }
    Detour& Divert() { return *(detour != nullptr ? detour : detour = std::make_unique<Detour>()); }

    Route* route = nullptr;
    bool sent = false;
    // The request of a call that travels alone, which has taken over the argument.
    grpc::ByteBuffer alone;
    size_t alone_args_bytes = 0;
    std::unique_ptr<Detour> detour;
  };
  using Calls = absl::flat_hash_map<uint64_t, Outstanding>;

  void OnResponse(Link& link, wire::Response&& response) override;
  void OnLost(Link& link, uint64_t id, const absl::Status& status) override;
  void OnEnded(Link& link, const absl::Status& status) override;

  trident::Deadline Assign();
  void Place(Calls::iterator found, Route& route);
  wire::Terms TermsOf(const Outstanding& call) const;
  void Send(Route& route);
  void Expire();
  static void Withdraw(const Outstanding& call, Route& from);
  void AwaitRoute(uint64_t id);
  void Finish(Calls::iterator call, absl::StatusOr<trident::Reply>&& result);
  std::vector<uint64_t> IdsWhere(absl::FunctionRef<bool(const Outstanding&)> predicate) const;

  void OnSetback(Link& link, Calls::iterator call, wire::Response&& response);
  // The call, which has the link as its route or origin, will get no answer there. OK says that it was not begun.
  void Lose(Link& link, Calls::iterator found, const absl::Status& why);
  void LoseAll(Link& link, const absl::Status& why, bool lone_ones_too);
  void Watch();
  void Unassign(Outstanding& call);
  void Reassign();

  Servers servers_;
  bool wait_for_server_;
  Calls calls_;
  // Calls that have no route yet; some may have ended.
  std::vector<uint64_t> unassigned_;
  // The same for those that not every server will do for, and that wait for none that is down.
  std::vector<uint64_t> diverted_;
  trident::Deadline next_tick_;
  // No call expires before this.
  trident::Deadline next_expiry_ = trident::kNoDeadline;
};

}  // namespace drpc
