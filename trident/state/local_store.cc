// The store of this process: layers in memory, over a Storage if it has one.
#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <ranges>

#include "trident/state/copy.h"
#include "trident/state/journal.h"
#include "trident/state/refusal.h"
#include "trident/state/shared/joined_store.h"

namespace trident {
namespace {

// The catalog is the state with this id, and has a record for each of the others.
constexpr uint32_t kCatalogId = 0;
// A state is read into memory when it is first opened, unless it is larger than this.
constexpr size_t kMostPreloadedBytes = size_t{64} << 20;
constexpr std::chrono::microseconds kSpin(80);

class LocalStore final : public Store {
 public:
  explicit LocalStore(StoreOptions options) : options_(std::move(options)) {}

  bool on_own_thread() const { return journal_.on_own_thread(); }

  std::vector<Slot> Open(std::span<StateSpec> specs) override {
    const std::lock_guard turn(changing_);
    for (const StateSpec& spec : specs) {
      if (spec.keeping == Keeping::kDurable) OpenStorage();
      const std::optional<Slot> owner = OwnerOf(spec);
      const std::string misfit = owner ? states_[*owner].spec.Misfit(spec) : "";
      if (!misfit.empty() && !IsEmpty(*owner)) throw Refusal(spec, misfit);
    }
    std::vector<Slot> slots;
    for (StateSpec& spec : specs) {
      const Slot slot = slots.emplace_back(SlotFor(spec));
      State& state = states_[slot];
      if (state.spec.Learn(spec)) state.listed = false;
      spec.Learn(state.spec);
      spec.kept_by = state.spec.kept_by;
      if (state.users++ == 0 && !std::exchange(state.preloaded, true)) Preload(slot);
    }
    return slots;
  }

  void Close(std::span<const Slot> slots) override {
    const std::lock_guard turn(changing_);
    for (const Slot slot : slots) {
      State& state = states_[slot];
      const StateView& view = *(*newest())[slot];
      if (--state.users > 0 || (state.owner && (view.base != nullptr || !view.layers.empty()))) continue;
      state = {};
      Reset(slot, {});
    }
  }

  std::vector<StateSpec> List() override {
    const std::lock_guard turn(changing_);
    OpenStorage();
    std::vector<StateSpec> specs;
    for (Slot slot = 0; slot < states_.size(); ++slot) {
      const State& state = states_[slot];
      if (!state.taken || state.spec.keeping == Keeping::kOwn || OwnerOf(state.spec).value_or(slot) != slot) continue;
      if (state.users > 0 || !IsEmpty(slot)) specs.push_back(state.spec);
    }
    return specs;
  }

  std::vector<StateSize> Sizes() override {
    const std::lock_guard turn(changing_);
    const std::shared_ptr<const Snapshot> snapshot = newest();
    std::vector<StateSize> sizes;
    for (Slot slot = 0; slot < states_.size(); ++slot) {
      const State& state = states_[slot];
      if (state.users == 0 || state.spec.hidden()) continue;
      auto size = std::ranges::find(sizes, state.spec.name, &StateSize::name);
      if (size == sizes.end()) size = sizes.insert(size, {state.spec.name});
      size->writes += state.writes;
      for (const auto& layer : (*snapshot)[slot]->layers) {
        size->entries += layer->size();
        size->bytes += layer->bytes();
      }
    }
    return sizes;
  }

  std::shared_ptr<const Snapshot> committed() const override {
    const std::lock_guard lock(mutex_);
    return committed_;
  }

  std::shared_ptr<const Snapshot> newest() const override {
    const std::lock_guard lock(mutex_);
    return newest_;
  }

  bool Acquire(KeyLocks::Request& request) override {
    // A small batch holds the store for less time than it takes to put the next to sleep and wake it.
    if (request.whole_store) {
      const auto until = std::chrono::steady_clock::now() + kSpin;
      while (locks_.IsNext(request) && std::chrono::steady_clock::now() < until) std::this_thread::yield();
    }
    return locks_.Acquire(request);
  }
  void Release(KeyLocks::Request& request) override { locks_.Release(request); }

  Ticket Apply(Commit commit) override {
    const std::lock_guard turn(changing_);
    journal_.CheckHealth();
    const Ticket ticket = last_ticket_ + 1;
    const auto next = std::make_shared<Snapshot>(*newest());
    for (const Changes& changes : commit.changes) {
      const State& state = states_[changes.slot];
      const std::optional<Slot> owner = state.owner ? std::nullopt : OwnerOf(state.spec);
      if (owner && !IsEmpty(*owner)) throw Refusal(state.spec, states_[*owner].spec.Misfit(state.spec));
      auto view = std::make_shared<StateView>(*(*next)[changes.slot]);
      if (changes.cleared) *view = {.id = view->id, .shape = view->shape};
      if (changes.layer != nullptr) {
        changes.layer->commit = ticket;
        view->shape = changes.layer->shape();
        Push(view->layers, changes.layer, view->base == nullptr, commit.now, options_.collide_hashes);
      }
      (*next)[changes.slot] = std::move(view);
    }
    std::vector<Journal::Write> writes;
    for (Changes& changes : commit.changes) {
      if (changes.layer != nullptr) states_[changes.slot].writes += changes.layer->size();
      TakeName(std::move(changes), writes);
    }
    Swap(newest_, next);
    journal_.Add(last_ticket_ = ticket, std::move(writes), commit.urgent, next);
    return ticket;
  }

  void Await(Ticket ticket, absl::AnyInvocable<void(absl::Status)> done, bool urgent) override {
    journal_.Await(ticket, std::move(done), urgent);
  }

  bool blocks() const override { return reads_disk_.load(std::memory_order_relaxed); }
  bool durable() const override { return options_.open_storage != nullptr; }
  bool collide_hashes() const override { return options_.collide_hashes; }

  bool CopyTo(const std::filesystem::path& folder) override {
    std::unique_lock turn(changing_);
    OpenStorage();
    turn.unlock();
    if (storage_ != nullptr) storage_->CopyTo(folder);
    return storage_ != nullptr;
  }

 private:
  // While a state is empty, topologies may disagree about its kind, and then each has a slot. The first to write owns
  // the name. So opening changes nothing, and a deploy that fails later does no harm.
  struct State {
    bool taken = false;
    StateSpec spec;
    uint32_t id = 0;
    size_t users = 0;
    bool owner = false;
    // Whether the disk's catalog has `spec`.
    bool listed = false;
    bool preloaded = false;
    uint64_t writes = 0;
  };

  static bool SameName(const State& state, const StateSpec& spec) {
    return state.taken && spec.keeping != Keeping::kOwn && state.spec.keeping == spec.keeping &&
           state.spec.name == spec.name;
  }

  bool OnDisk(const State& state) const { return storage_ != nullptr && state.spec.keeping == Keeping::kDurable; }

  std::optional<Slot> OwnerOf(const StateSpec& spec) const {
    const auto found =
        std::ranges::find_if(states_, [&](const State& state) { return state.owner && SameName(state, spec); });
    return found == states_.end() ? std::nullopt : std::optional<Slot>(found - states_.begin());
  }

  Slot SlotFor(const StateSpec& spec) {
    const auto fits = [&](const State& state) { return SameName(state, spec) && state.spec.Misfit(spec).empty(); };
    if (const std::optional<Slot> owner = OwnerOf(spec); owner && fits(states_[*owner])) return *owner;
    if (const auto found = std::ranges::find_if(states_, fits); found != states_.end()) return found - states_.begin();
    return AddState({.taken = true, .spec = spec, .id = next_id_++}, nullptr);
  }

  Slot AddState(State state, std::shared_ptr<const Storage::Moment> base) {
    const Slot slot = std::ranges::find(states_, false, &State::taken) - states_.begin();
    Reset(slot, {{}, std::move(base), state.id, state.spec.shape.value_or(StateShape())});
    states_.resize(std::max(states_.size(), slot + 1));
    states_[slot] = std::move(state);
    return slot;
  }

  void TakeName(Changes changes, std::vector<Journal::Write>& writes) {
    State& state = states_[changes.slot];
    if (changes.layer != nullptr && !state.owner && state.spec.keeping != Keeping::kOwn) {
      if (const std::optional<Slot> owner = OwnerOf(state.spec)) states_[*owner].owner = states_[*owner].listed = false;
      state.owner = true;
    }
    if (!OnDisk(state)) return;
    if (changes.layer != nullptr && !std::exchange(state.listed, true)) {
      state.spec.shape = changes.layer->shape();
      const std::pair record(state.spec.name, state.spec.ToValue(state.id));
      writes.push_back({kCatalogId, false, WriteRecords(0, {&record, 1}, options_.collide_hashes).layer});
    }
    writes.push_back({state.id, changes.cleared, std::move(changes.layer)});
  }

  bool IsEmpty(Slot slot) const { return !HasEntries(*(*newest())[slot], options_.collide_hashes); }

  void OpenStorage() {
    if (storage_ != nullptr || options_.open_storage == nullptr) return;
    std::unique_ptr<Storage> storage = options_.open_storage();
    const StateView catalog{{}, storage->Now(), kCatalogId, *RecordsSpec(Keeping::kDurable).shape};
    std::vector<State> stored;
    ForEachRecord(catalog, "", options_.collide_hashes, [&](std::string_view name, ValueView value) {
      State& state = stored.emplace_back(State{.taken = true, .owner = true, .listed = true});
      state.spec = StateSpec::FromValue(std::string(name), value, state.id);
    });
    journal_.Use(*storage);
    storage_ = std::move(storage);
    for (State& state : stored) {
      next_id_ = std::max(next_id_, state.id + 1);
      AddState(std::move(state), catalog.base);
    }
  }

  // Nobody has had the state open, so all of it is in the base.
  void Preload(Slot slot) {
    const std::shared_ptr<const StateView> view = (*newest())[slot];
    if (view->base == nullptr) return;
    const std::shared_ptr<Layer> layer =
        CopyOf(*view, view->shape, options_.collide_hashes, std::min(kMostPreloadedBytes, options_.cache_bytes));
    if (layer == nullptr) {
      reads_disk_ = true;
      return;
    }
    Reset(slot, {layer->size() == 0 ? Layers() : Layers{layer}, nullptr, view->id, view->shape});
  }

  // For a state that nobody is using.
  void Reset(Slot slot, StateView view) {
    const auto shared = std::make_shared<const StateView>(std::move(view));
    const std::lock_guard lock(mutex_);
    resets_[slot] = {last_ticket_, shared};
    for (std::shared_ptr<const Snapshot>* snapshot : {&newest_, &committed_})
      *snapshot = With(**snapshot, slot, shared);
  }

  static std::shared_ptr<const Snapshot> With(Snapshot snapshot, Slot slot, std::shared_ptr<const StateView> view) {
    snapshot.resize(std::max(snapshot.size(), slot + 1), std::make_shared<const StateView>());
    snapshot[slot] = std::move(view);
    return std::make_shared<const Snapshot>(std::move(snapshot));
  }

  void Publish(Ticket ticket, std::shared_ptr<const Snapshot> snapshot) {
    const std::lock_guard lock(mutex_);
    std::erase_if(resets_, [&](const auto& reset) { return reset.second.first < ticket; });
    for (const auto& [slot, reset] : resets_) snapshot = With(*snapshot, slot, reset.second);
    committed_.swap(snapshot);
  }

  // The old one is freed outside the lock.
  void Swap(std::shared_ptr<const Snapshot>& place, std::shared_ptr<const Snapshot> snapshot) {
    const std::lock_guard lock(mutex_);
    place.swap(snapshot);
  }

  // Once `written` is on disk, the largest layers that hold nothing later can go, until the rest fit the cache. Bases
  // move up too, so that the storage need not keep the past.
  void Trim(Ticket written) {
    const std::lock_guard turn(changing_);
    std::shared_ptr<const Storage::Moment> now;
    for (std::shared_ptr<const Snapshot>* place : {&newest_, &committed_}) {
      Snapshot snapshot = *(place == &newest_ ? newest() : committed());
      size_t bytes = 0;
      for (Slot slot = 0; slot < states_.size(); ++slot) {
        for (const auto& layer : snapshot[slot]->layers) bytes += OnDisk(states_[slot]) ? layer->bytes() : 0;
      }
      if (bytes <= options_.cache_bytes && !reads_disk_) continue;
      if (now == nullptr) now = storage_->Now();
      const auto droppable = [&](Slot slot) {
        const Layers& layers = snapshot[slot]->layers;
        return OnDisk(states_[slot]) && !layers.empty() && layers[0]->commit <= written ? layers[0]->bytes() : 0;
      };
      const auto rebase = [&](Slot slot, size_t dropped) {
        const StateView& view = *snapshot[slot];
        snapshot[slot] = std::make_shared<StateView>(Layers(view.layers.begin() + dropped, view.layers.end()), now,
                                                     view.id, view.shape);
      };
      while (bytes > options_.cache_bytes) {
        const Slot largest = *std::ranges::max_element(std::views::iota(Slot{0}, states_.size()), {}, droppable);
        if (droppable(largest) == 0) break;
        bytes -= droppable(largest);
        reads_disk_ = true;
        rebase(largest, 1);
      }
      for (Slot slot = 0; slot < states_.size(); ++slot) {
        if (snapshot[slot]->base != nullptr) rebase(slot, 0);
      }
      Swap(*place, std::make_shared<const Snapshot>(std::move(snapshot)));
    }
  }

  const StoreOptions options_;
  KeyLocks locks_;
  std::atomic<bool> reads_disk_ = false;

  std::mutex changing_;  // Guards these four, and is held to replace `newest_`.
  std::unique_ptr<Storage> storage_;
  std::vector<State> states_;
  uint32_t next_id_ = kCatalogId + 1;
  Ticket last_ticket_ = 0;

  mutable std::mutex mutex_;  // Guards these three, and is never held for long.
  std::shared_ptr<const Snapshot> newest_ = std::make_shared<Snapshot>();
  std::shared_ptr<const Snapshot> committed_ = newest_;
  // The views that slots were given, each after a commit that may not have been published yet.
  std::map<Slot, std::pair<Ticket, std::shared_ptr<const StateView>>> resets_;

  Journal journal_{{[this](Ticket ticket, std::shared_ptr<const Snapshot> after) { Publish(ticket, std::move(after)); },
                    [this](Ticket written) { Trim(written); }},
                   options_.collide_hashes};
};

}  // namespace

std::shared_ptr<Store> NewStore(StoreOptions options) {
  const StoreOptions joined = options;
  std::shared_ptr<Store> local = ShareWithOwnThread(std::make_unique<LocalStore>(std::move(options)));
  return joined.name.empty() ? local : JoinSharedStores(std::move(local), joined);
}

}  // namespace trident
