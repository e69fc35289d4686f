#include "drpc-server/programs/store_user.h"

#include <utility>

#include "client/worker/state_wire.h"
#include "trident/error.h"
#include "trident/topology_file/shared_stores.h"

namespace drpc {

StoreUser::~StoreUser() {
  for (auto& [id, request] : turns_) store_->Release(request);
  for (const auto& [slot, name] : claims_) store_->Disclaim(slot, name);
  moments_.clear();
  store_->Close(slots_);
}

void StoreUser::Handle(const v1::StateNote& note) {
  const uint64_t id = note.id();
  switch (note.kind_case()) {
    case v1::StateNote::kOpen:
      return process_->Answer(id, Open(note.open()));
    case v1::StateNote::kRead:
      return process_->Answer(id, Read(note.read()));
    case v1::StateNote::kForget:
      moments_.erase(note.forget());
      return;
    case v1::StateNote::kLock:
      return Lock(id, note.lock());
    case v1::StateNote::kUnlock:
      return Unlock(note.unlock());
    case v1::StateNote::kCommit:
      return process_->Answer(id, Apply(note.commit()));
    case v1::StateNote::kClaim:
      return process_->Answer(id, Claim(note.claim()));
    case v1::StateNote::kWait:
      return store_->Await(
          note.wait().ticket(), [process = process_, id](const absl::Status& outcome) { process->Answer(id, outcome); },
          note.wait().urgent());
    default:
      throw trident::Error(absl::StatusCode::kUnimplemented, "the server does not know this kind of note");
  }
}

v1::StateAnswer StoreUser::Open(const v1::StateOpen& open) {
  if (!slots_.empty()) throw trident::Error("a process opens its states once");
  std::vector<trident::StateSpec> specs;
  for (const v1::StateKind& kind : open.states()) {
    specs.push_back(wire::FromKind(kind));
    if (!kind.has_shared()) continue;
    specs.back().shared = trident::SharedStoreOf(kind.shared().type(), kind.shared().url(), kind.shared().name());
  }
  slots_ = store_->Open(specs);
  specs_ = std::move(specs);
  v1::StateAnswer answer;
  for (const trident::StateSpec& spec : specs_) *answer.add_states() = wire::ToKind(spec);
  return answer;
}

v1::StateAnswer StoreUser::Read(const v1::StateRead& read) {
  const trident::Slot slot = slots_.at(read.state());
  auto place = moments_.find(read.moment());
  if (place == moments_.end()) {
    place = moments_.try_emplace(read.moment(), store_->ForRun(read.newest(), nullptr), store_->collide_hashes()).first;
  }
  return place->second.Read(read, slot, specs_[read.state()]);
}

v1::StateAnswer StoreUser::Claim(const v1::StateClaim& claim) {
  const std::pair subject(slots_.at(claim.state()), claim.name());
  v1::StateAnswer answer;
  if (claim.give_up()) {
    if (claims_.erase(subject) != 0) store_->Disclaim(subject.first, subject.second);
  } else if (store_->Claim(subject.first, subject.second)) {
    claims_.insert(subject);
    answer.set_claimed(true);
  }
  return answer;
}

void StoreUser::Lock(uint64_t id, const v1::StateLock& lock) {
  const trident::Slot slot = slots_.at(lock.state());
  const auto [place, added] = turns_.try_emplace(id);
  if (!added) throw trident::Error("the id is that of another turn");
  trident::KeyLocks::Request& request = place->second;
  request.keys.assign(lock.keys().begin(), lock.keys().end());
  request.slot = slot;
  request.whole_store = lock.whole_store();
  request.wake = [process = process_, id] { process->Answer(id, absl::OkStatus()); };
  if (store_->Acquire(request)) request.wake();
}

void StoreUser::Unlock(uint64_t id) {
  const auto found = turns_.find(id);
  if (found == turns_.end()) return;
  store_->Release(found->second);
  turns_.erase(found);
}

v1::StateAnswer StoreUser::Apply(const v1::StateCommit& sent) {
  trident::Commit commit{.now = sent.now(), .urgent = sent.urgent()};
  for (const v1::StateCommit::Changes& changes : sent.changes()) {
    trident::Changes& made = commit.changes.emplace_back(slots_.at(changes.state()), changes.cleared());
    if (changes.items().empty()) continue;
    const std::optional<trident::StateShape>& shape = specs_[changes.state()].shape;
    if (!shape) throw trident::Error("a state that is written must be opened with its shape");
    made.layer = wire::ToLayer(changes.items(), *shape, store_->collide_hashes());
  }
  v1::StateAnswer answer;
  answer.set_ticket(store_->Apply(std::move(commit)));
  return answer;
}

}  // namespace drpc
