#include "client/worker/remote_store.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "client/worker/remote_moment.h"
#include "client/worker/state_wire.h"
#include "trident/error.h"
#include "trident/state/store.h"

namespace drpc {
namespace {

using trident::Error;
using trident::KeyLocks;
using trident::Slot;
using trident::Snapshot;
using trident::StateSpec;

// For one topology. Every state has a slot in a local store, but only the look-up tables have entries there. While they
// are filled, writers and their turns are the local store's; afterwards they are the server's.
class RemoteStore final : public trident::Store, public std::enable_shared_from_this<RemoteStore> {
 public:
  RemoteStore(bool collide_hashes, std::function<std::shared_ptr<wire::Exchange>()> connect)
      : local_(trident::NewStore({.collide_hashes = collide_hashes})), connect_(std::move(connect)) {}

  void EndFilling() { filling_ = false; }

  std::vector<Slot> Open(std::span<StateSpec> specs) override {
    std::vector<Slot> slots = local_->Open(specs);
    v1::StateNote note;
    for (const StateSpec& spec : specs) {
      if (spec.keeping != trident::Keeping::kOwn) *note.mutable_open()->add_states() = wire::ToKind(spec);
    }
    if (!note.has_open()) return slots;
    server_ = connect_();
    const v1::StateAnswer answer = server_->Ask(std::move(note));
    for (size_t index = 0; index < specs.size(); ++index) {
      if (specs[index].keeping == trident::Keeping::kOwn) continue;
      const auto number = static_cast<uint32_t>(remote_.size());
      const std::shared_ptr<const trident::SharedStore> shared = specs[index].shared;
      specs[index] = wire::FromKind(answer.states().at(static_cast<int>(number)));
      specs[index].shared = shared;
      if (shared != nullptr) shared_.insert(slots[index]);
      remote_[slots[index]] = {.id = number, .shape = specs[index].shape.value_or(trident::StateShape())};
    }
    return slots;
  }

  // The server closes its own when the stream ends.
  void Close(std::span<const Slot> slots) override { local_->Close(slots); }
  std::vector<StateSpec> List() override { return local_->List(); }

  std::shared_ptr<const Snapshot> committed() const override { return Now(false); }
  std::shared_ptr<const Snapshot> newest() const override { return Now(true); }

  bool Acquire(KeyLocks::Request& request) override {
    if (writes_locally()) return local_->Acquire(request);
    std::unique_lock lock(mutex_);
    const auto [place, first] = turns_.try_emplace(&request);
    if (first) place->second = std::make_shared<Turn>();
    const std::shared_ptr<Turn> turn = place->second;
    if (!turn->refusal.ok()) throw Error(turn->refusal);
    if (!first) return turn->granted;
    lock.unlock();

    v1::StateNote note;
    if (const auto state = remote_.find(request.slot); state != remote_.end())
      note.mutable_lock()->set_state(state->second.id);
    note.mutable_lock()->set_whole_store(request.whole_store);
    note.mutable_lock()->mutable_keys()->Add(request.keys.begin(), request.keys.end());
    turn->id = server_->Ask(std::move(note), [self = shared_from_this(), turn, wake = request.wake](auto answer) {
      std::unique_lock answering(self->mutex_);
      turn->granted = answer.ok();
      turn->refusal = answer.status();
      answering.unlock();
      wake();
    });
    return false;
  }

  void Release(KeyLocks::Request& request) override {
    if (writes_locally()) return local_->Release(request);
    std::unique_lock lock(mutex_);
    const auto turn = turns_.extract(&request);
    lock.unlock();
    if (turn.empty()) return;
    server_->Abandon(turn.mapped()->id);
    v1::StateNote note;
    note.set_unlock(turn.mapped()->id);
    server_->Tell(std::move(note));
  }

  Ticket Apply(trident::Commit commit) override {
    for (const trident::Changes& changes : commit.changes) {
      if (remote_.contains(changes.slot) != filling_) continue;
      throw Error(absl::StatusCode::kFailedPrecondition,
                  filling_ ? "a program cannot write other states while its look-up tables are filled"
                           : "each process of a program has its own copy of a look-up table, so nothing may write one "
                             "once it is filled; use a state");
    }
    if (writes_locally()) return local_->Apply(std::move(commit));
    v1::StateNote note;
    v1::StateCommit& sent = *note.mutable_commit();
    sent.set_now(commit.now);
    sent.set_urgent(commit.urgent);
    for (const trident::Changes& changes : commit.changes) {
      v1::StateCommit::Changes& change = *sent.add_changes();
      change.set_state(remote_.at(changes.slot).id);
      change.set_cleared(changes.cleared);
      if (changes.layer != nullptr) change.set_items(wire::ToItems(*changes.layer));
    }
    return server_->Ask(std::move(note)).ticket();
  }

  void Await(Ticket ticket, absl::AnyInvocable<void(absl::Status)> done, bool urgent) override {
    if (writes_locally()) return local_->Await(ticket, std::move(done), urgent);
    v1::StateNote note;
    note.mutable_wait()->set_ticket(ticket);
    note.mutable_wait()->set_urgent(urgent);
    server_->Ask(std::move(note), [done = std::move(done)](auto answer) mutable { done(answer.status()); });
  }

  bool blocks() const override { return server_ != nullptr; }
  bool durable() const override { return true; }
  bool collide_hashes() const override { return local_->collide_hashes(); }
  bool CopyTo(const std::filesystem::path& /*folder*/) override { return false; }

  bool shares(Slot slot) const override { return shared_.contains(slot); }
  bool Claim(Slot slot, const std::string& name) override { return AskForClaim(slot, name, false); }
  void Disclaim(Slot slot, const std::string& name) override { AskForClaim(slot, name, true); }

 private:
  struct Turn {
    uint64_t id = 0;
    // Guarded by the store's mutex.
    bool granted = false;
    absl::Status refusal;
  };

  bool AskForClaim(Slot slot, const std::string& name, bool give_up) {
    if (!shares(slot)) return true;
    v1::StateNote note;
    note.mutable_claim()->set_state(remote_.at(slot).id);
    note.mutable_claim()->set_name(name);
    note.mutable_claim()->set_give_up(give_up);
    return server_->Ask(std::move(note)).claimed();
  }

  bool writes_locally() const { return filling_ || server_ == nullptr; }

  std::shared_ptr<const Snapshot> Now(bool newest) const {
    std::shared_ptr<const Snapshot> local = newest ? local_->newest() : local_->committed();
    if (server_ == nullptr) return local;
    const auto snapshot = std::make_shared<Snapshot>(*local);
    const auto moment = NewRemoteMoment(server_, ++last_moment_, newest);
    for (const auto& [slot, view] : remote_) {
      (*snapshot)[slot] = std::make_shared<trident::StateView>(trident::Layers(), moment, view.id, view.shape);
    }
    return snapshot;
  }

  const std::shared_ptr<Store> local_;
  const std::function<std::shared_ptr<wire::Exchange>()> connect_;
  std::atomic<bool> filling_ = true;
  mutable std::atomic<uint64_t> last_moment_ = 0;

  // Set by Open. The views lack only their base.
  std::shared_ptr<wire::Exchange> server_;
  std::map<Slot, trident::StateView> remote_;
  std::set<Slot> shared_;

  std::mutex mutex_;  // Guards `turns_`.
  std::map<const KeyLocks::Request*, std::shared_ptr<Turn>> turns_;
};

}  // namespace

absl::Status OpenRemotely(trident::CompiledTopology& topology, trident::OpenOptions options, bool collide_hashes,
                          std::function<std::shared_ptr<wire::Exchange>()> connect) {
  const auto store = std::make_shared<RemoteStore>(collide_hashes, std::move(connect));
  options.store = store;
  absl::Status opened = topology.Open(std::move(options));
  store->EndFilling();
  return opened;
}

}  // namespace drpc
