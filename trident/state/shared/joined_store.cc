#include "trident/state/shared/joined_store.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "absl/cleanup/cleanup.h"
#include "trident/state/shared/states.h"
#include "trident/state/trouble.h"
#include "trident/state/turn.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// A ticket's bits above these are the number of its shared store, from 1.
constexpr int kTicketBits = 48;
// For those who have a user waiting.
constexpr std::chrono::seconds kShortPatience(5);

// Each shared state has a slot in the local store, which stays empty. So while none is open, that does all the work.
class JoinedStore final : public Store {
 public:
  JoinedStore(std::shared_ptr<Store> local, const StoreOptions& options)
      : local_(std::move(local)),
        options_{.cache_bytes = options.cache_bytes, .collide_hashes = options.collide_hashes, .name = options.name} {}

  std::vector<Slot> Open(std::span<StateSpec> specs) override {
    std::vector<StateSpec> local;
    std::vector<Binding> shared;
    for (const StateSpec& spec : specs) {
      if (IsShared(spec)) {
        shared.push_back({StatesOf(spec.shared), spec});
      } else {
        local.push_back(spec);
      }
    }
    LearnKinds(shared);
    const std::vector<Slot> local_slots = local_->Open(local);
    std::vector<Slot> slots;
    size_t next_local = 0;
    for (auto binding = shared.begin(); StateSpec & spec : specs) {
      const std::shared_ptr<const SharedStore> store = spec.shared;
      const bool elsewhere = IsShared(spec);
      slots.push_back(elsewhere ? Bind(*binding) : local_slots[next_local]);
      spec = elsewhere ? (binding++)->spec : local[next_local++];
      spec.shared = store;
    }
    return slots;
  }

  void Close(std::span<const Slot> slots) override {
    const std::lock_guard turn(changing_);
    Bindings all = *bindings();
    std::vector<Slot> closed;
    std::vector<std::shared_ptr<SharedStates>> left;
    for (const Slot slot : slots) {
      const auto found = all.find(slot);
      if (found != all.end() && --found->second.users > 0) continue;
      closed.push_back(slot);
      if (found != all.end()) left.push_back(all.extract(found).mapped().states);
    }
    for (const auto& states : left) {
      if (std::ranges::none_of(all, [&](const auto& one) { return one.second.states == states; })) states->CloseIdle();
    }
    if (all.empty() && !left.empty()) last_used_ = std::move(left);
    Publish(std::move(all));
    local_->Close(closed);
  }

  std::vector<StateSpec> List() override {
    std::vector<StateSpec> specs = local_->List();
    std::unique_lock turn(changing_);
    const std::shared_ptr<const Bindings> open = bindings();
    // Once a deployment has been removed, its last version says where its states are.
    std::vector<std::shared_ptr<SharedStates>> used = last_used_;
    turn.unlock();
    const auto add = [&](const StateSpec& spec, const std::function<bool()>& worth_listing) {
      const auto same = [&](const StateSpec& other) { return other.shared == spec.shared && other.name == spec.name; };
      const auto listed = std::ranges::find_if(specs, same);
      if (listed != specs.end()) listed->Learn(spec);
      if (listed == specs.end() && worth_listing()) specs.push_back(spec);
    };
    for (const auto& [slot, binding] : *open) {
      used.push_back(binding.states);
      add(binding.spec, [] { return true; });
    }
    std::ranges::sort(used);
    used.erase(std::ranges::unique(used).begin(), used.end());
    for (const auto& states : used) {
      const SharedStates::View view = states->Now(true, After(kShortPatience));
      for (const StateSpec& spec : states->Catalog(view)) {
        const auto misfits = [&](const StateSpec& other) {
          return other.shared == spec.shared && other.name == spec.name && !spec.Misfit(other).empty();
        };
        if (std::ranges::none_of(specs, misfits)) add(spec, [&] { return !states->IsEmpty(view, spec); });
      }
    }
    return specs;
  }

  std::vector<StateSize> Sizes() override {
    std::vector<StateSize> sizes = local_->Sizes();
    for (const std::shared_ptr<const Bindings> open = bindings(); const auto& [slot, binding] : *open) {
      const auto size = std::ranges::find(sizes, binding.spec.name, &StateSize::name);
      if (size != sizes.end()) size->writes += *binding.writes;
    }
    return sizes;
  }

  std::shared_ptr<const Snapshot> committed() const override {
    return any_shared_ ? Now(false, nullptr, false) : local_->committed();
  }

  std::shared_ptr<const Snapshot> newest() const override {
    return any_shared_ ? Now(true, nullptr, false) : local_->newest();
  }

  std::shared_ptr<const Snapshot> ForRun(bool applied, const std::function<bool()>& stopped) const override {
    if (!any_shared_) return applied ? local_->newest() : local_->committed();
    return Now(applied, stopped, true);
  }

  bool Acquire(KeyLocks::Request& request) override {
    const std::shared_ptr<SharedStates> states = StatesAt(request.slot);
    return states != nullptr ? states->writer().Acquire(request) : local_->Acquire(request);
  }

  void Release(KeyLocks::Request& request) override {
    const std::shared_ptr<SharedStates> states = StatesAt(request.slot);
    return states != nullptr ? states->writer().Release(request) : local_->Release(request);
  }

  Ticket Apply(Commit commit) override {
    if (!any_shared_) return local_->Apply(std::move(commit));
    const std::shared_ptr<const Bindings> open = bindings();
    // The local store's part, under null, comes first.
    std::map<SharedStates*, Commit> parts;
    for (Changes& changes : std::exchange(commit.changes, {})) {
      const auto found = open->find(changes.slot);
      parts.try_emplace(found != open->end() ? found->second.states.get() : nullptr, commit)
          .first->second.changes.push_back(std::move(changes));
    }
    if (parts.empty()) return local_->Apply(std::move(commit));
    Ticket ticket = 0;
    for (auto& [states, part] : parts) {
      if (const absl::Status before = ticket != 0 ? AwaitCommit(*this, ticket) : absl::OkStatus(); !before.ok()) {
        throw Error(before);
      }
      ticket = states != nullptr ? ApplyShared(*open, *states, part) : local_->Apply(std::move(part));
    }
    return ticket;
  }

  void Await(Ticket ticket, absl::AnyInvocable<void(absl::Status)> done, bool urgent) override {
    if (ticket >> kTicketBits == 0) return local_->Await(ticket, std::move(done), urgent);
    std::unique_lock lock(mutex_);
    const std::shared_ptr<SharedStates> states = known_[(ticket >> kTicketBits) - 1];
    lock.unlock();
    states->writer().Await(ticket, std::move(done), urgent);
  }

  bool blocks() const override { return local_->blocks(); }
  bool durable() const override { return local_->durable(); }
  bool collide_hashes() const override { return local_->collide_hashes(); }
  bool CopyTo(const std::filesystem::path& folder) override { return local_->CopyTo(folder); }

  bool shares(Slot slot) const override { return StatesAt(slot) != nullptr; }

  absl::Status trouble(Slot slot) const override {
    const std::shared_ptr<SharedStates> states = StatesAt(slot);
    return states != nullptr ? states->trouble() : absl::OkStatus();
  }

  bool Claim(Slot slot, const std::string& name) override {
    const std::shared_ptr<SharedStates> states = StatesAt(slot);
    return states == nullptr || states->Claim(name);
  }

  void Disclaim(Slot slot, const std::string& name) override {
    if (const std::shared_ptr<SharedStates> states = StatesAt(slot)) states->Disclaim(name);
  }

 private:
  struct Binding {
    std::shared_ptr<SharedStates> states;
    StateSpec spec;
    size_t users = 0;
    std::shared_ptr<std::atomic<uint64_t>> writes = std::make_shared<std::atomic<uint64_t>>();
  };

  using Bindings = std::map<Slot, Binding>;

  static bool IsShared(const StateSpec& spec) { return spec.shared != nullptr && spec.keeping == Keeping::kDurable; }

  std::shared_ptr<const Bindings> bindings() const {
    const std::lock_guard lock(mutex_);
    return bindings_;
  }

  void Publish(Bindings all) {
    const std::lock_guard lock(mutex_);
    any_shared_ = !all.empty();
    bindings_ = std::make_shared<const Bindings>(std::move(all));
  }

  std::shared_ptr<SharedStates> StatesAt(Slot slot) const {
    if (!any_shared_) return nullptr;
    const std::lock_guard lock(mutex_);
    const auto found = bindings_->find(slot);
    return found != bindings_->end() ? found->second.states : nullptr;
  }

  std::shared_ptr<SharedStates> StatesOf(const std::shared_ptr<const SharedStore>& store) {
    const std::lock_guard lock(mutex_);
    const auto found =
        std::ranges::find_if(known_, [&](const auto& states) { return states->store()->SameAs(*store); });
    if (found != known_.end()) return *found;
    const Ticket no_ticket = (known_.size() + 1) << kTicketBits;
    return known_.emplace_back(ShareWithOwnThread(
        std::make_unique<SharedStates>(store, store->name.empty() ? options_.name : store->name, options_, no_ticket)));
  }

  // A server must start while a store is down, so then the kinds are checked only when the states are written.
  static void LearnKinds(std::span<Binding> bindings) try {
    std::map<SharedStates*, SharedStates::View> views;
    const GiveUp give_up = After(kShortPatience);
    for (Binding& binding : bindings) {
      SharedStates& states = *binding.states;
      const SharedStates::View& view = views.try_emplace(&states, states.Now(true, give_up)).first->second;
      binding.spec = states.Reconcile(view, states.Stored(view, binding.spec.name), binding.spec);
    }
  } catch (const Error&) {
    if (!IsUnwritten(CurrentFailure(""))) throw;
  }

  // Gives `wanted` what other users of the state know.
  Slot Bind(Binding& wanted) {
    const std::lock_guard turn(changing_);
    wanted.spec.shared = wanted.states->store();
    Bindings all = *bindings();
    auto found = std::ranges::find_if(all, [&](const auto& one) {
      const Binding& open = one.second;
      return open.states == wanted.states && open.spec.name == wanted.spec.name &&
             open.spec.Misfit(wanted.spec).empty();
    });
    if (found == all.end()) {
      StateSpec stand_in{wanted.spec.name, Keeping::kOwn};
      found = all.emplace(local_->Open({&stand_in, 1})[0], wanted).first;
    }
    const Slot slot = found->first;
    ++found->second.users;
    found->second.spec.Learn(wanted.spec);
    wanted.spec = found->second.spec;
    last_used_.clear();
    Publish(std::move(all));
    return slot;
  }

  // A state whose shape no topology here knows may have been written elsewhere. Only one who `may_wait` finds out.
  std::shared_ptr<const Snapshot> Now(bool applied, const GiveUp& give_up, bool may_wait) const {
    const std::shared_ptr<const Bindings> open = bindings();
    const auto snapshot = std::make_shared<Snapshot>(*(applied ? local_->newest() : local_->committed()));
    std::map<SharedStates*, SharedStates::View> views;
    for (const auto& [slot, binding] : *open) {
      SharedStates::View& view = views[binding.states.get()];
      if (view.base == nullptr) view = binding.states->Now(applied, give_up);
      std::optional<StateSpec> stored;
      if (!binding.spec.shape && may_wait) stored = binding.states->Stored(view, binding.spec.name);
      const StateSpec& spec = stored ? *stored : binding.spec;
      if (spec.shape) (*snapshot)[slot] = std::make_shared<const StateView>(SharedStates::Of(view, spec));
    }
    return snapshot;
  }

  Ticket ApplyShared(const Bindings& open, SharedStates& states, const Commit& commit) {
    std::vector<const StateSpec*> specs;
    specs.reserve(commit.changes.size());
    for (const Changes& changes : commit.changes) {
      const Binding& binding = open.at(changes.slot);
      specs.push_back(&binding.spec);
      if (changes.layer != nullptr) *binding.writes += changes.layer->size();
    }
    KeyLocks::Request joined;
    const absl::Cleanup leave = [&] { states.writer().Release(joined); };
    std::optional<Turn> turn;
    if (!states.writer().Join(joined)) turn.emplace(*this, KeyLocks::Request{.slot = commit.changes[0].slot});
    return states.Apply(specs, commit);
  }

  const std::shared_ptr<Store> local_;
  const StoreOptions options_;
  std::atomic<bool> any_shared_ = false;

  std::mutex changing_;  // Guards `last_used_`, and is held to replace `bindings_`.
  std::vector<std::shared_ptr<SharedStates>> last_used_;

  mutable std::mutex mutex_;  // Guards these two, and is never held for long.
  std::vector<std::shared_ptr<SharedStates>> known_;
  std::shared_ptr<const Bindings> bindings_ = std::make_shared<const Bindings>();
};

}  // namespace

std::shared_ptr<Store> JoinSharedStores(std::shared_ptr<Store> local, const StoreOptions& options) {
  return std::make_shared<JoinedStore>(std::move(local), options);
}

}  // namespace trident
