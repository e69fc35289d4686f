// What runs need of wherever states are kept.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/functional/any_invocable.h"
#include "absl/status/status.h"
#include "trident/error.h"
#include "trident/state/locks.h"
#include "trident/state/spec.h"
#include "trident/state/view.h"

namespace trident {

// A store's number for a state.
using Slot = size_t;

// Every state of a store at one moment, by slot.
using Snapshot = std::vector<std::shared_ptr<const StateView>>;

// What a batch has written to one state.
struct Changes {
  Slot slot = 0;
  bool cleared = false;
  // Sealed. May be null.
  std::shared_ptr<Layer> layer;
};

struct Commit {
  std::vector<Changes> changes;
  // Epoch milliseconds, by which entries expire.
  int64_t now = 0;
  // If not, it may wait a little for others to share its sync.
  bool urgent = true;
};

// What is known of a state without reading it.
struct StateSize {
  std::string name;
  // In memory, with those that later ones hide.
  uint64_t entries = 0;
  uint64_t bytes = 0;
  // The entries that this process has set or deleted.
  uint64_t writes = 0;
};

// A commit is first applied, so that the next writer can go on from it, and is shown to readers once it is on disk.
// Safe to share between threads. It fails by throwing Error.
class Store {
 public:
  // Commits are numbered from 1, in their order.
  using Ticket = uint64_t;

  virtual ~Store() = default;

  // Gives the states' slots, which are valid until Close. It changes nothing that is stored, and refuses a state that
  // holds entries of another kind. Each spec then has what the store knows too.
  virtual std::vector<Slot> Open(std::span<StateSpec> states) = 0;
  virtual void Close(std::span<const Slot> slots) = 0;
  // The states that have entries or are open, but no look-up table. It opens the storage.
  virtual std::vector<StateSpec> List() = 0;
  // Of the states that users know and that are open, one for each name. It opens nothing.
  virtual std::vector<StateSize> Sizes() { return {}; }

  // What calls see.
  virtual std::shared_ptr<const Snapshot> committed() const = 0;
  // With the commits that are not yet on disk.
  virtual std::shared_ptr<const Snapshot> newest() const = 0;

  // As in KeyLocks. A writer holds its keys from before it reads newest() until Apply has returned.
  virtual bool Acquire(KeyLocks::Request& request) = 0;
  virtual void Release(KeyLocks::Request& request) = 0;

  // Applies the changes as one act or, if it throws, not at all.
  virtual Ticket Apply(Commit commit) = 0;
  // `done` comes, on any thread and in the order of tickets, once that commit is on disk and in committed(). If that
  // fails, so does every later commit. Asking with `urgent` ends its wait for others.
  virtual void Await(Ticket ticket, absl::AnyInvocable<void(absl::Status)> done, bool urgent = false) = 0;

  // Whether reading may wait for a disk or a network.
  virtual bool blocks() const = 0;
  // Whether durable states outlive the process.
  virtual bool durable() const = 0;
  virtual bool collide_hashes() const = 0;
  // As in Storage. Returns false if there is none.
  virtual bool CopyTo(const std::filesystem::path& folder) = 0;

  // The rest is for states in a shared store. Commits to those fail as trouble.h says, and later ones may succeed.
  virtual bool shares(Slot /*slot*/) const { return false; }
  // newest() or committed() for a run that uses such states. Its reads wait out an outage until `stopped`.
  virtual std::shared_ptr<const Snapshot> ForRun(bool applied, const std::function<bool()>& /*stopped*/) const {
    return applied ? newest() : committed();
  }
  // Why the state's store could not be reached just now, or OK.
  virtual absl::Status trouble(Slot /*slot*/) const { return absl::OkStatus(); }
  // Whether this process has `name` to itself, among all that share the state's store. It keeps it until Disclaim, or
  // until it has been silent for some seconds. Asking again is cheap. It spares wasted work, and fences nothing.
  virtual bool Claim(Slot /*slot*/, const std::string& /*name*/) { return true; }
  virtual void Disclaim(Slot /*slot*/, const std::string& /*name*/) {}
};

// Store::Await, on this thread.
absl::Status AwaitCommit(Store& store, Store::Ticket ticket);

// Streams and jobs keep what they know of themselves in a state of this kind: one value for each name.
StateSpec RecordsSpec(Keeping keeping, std::shared_ptr<const SharedStore> shared = nullptr);
// Null if there is none.
Value ReadRecord(const StateView& records, std::string_view name, int64_t now, bool collide);
// The same for each name, in one round trip.
std::vector<Value> ReadRecords(const StateView& records, std::span<const std::string> names, int64_t now, bool collide);
// Visits those whose names start with `prefix`, which is taken off.
void ForEachRecord(const StateView& records, std::string_view prefix, bool collide,
                   const std::function<void(std::string_view name, ValueView value)>& visit);
// A null value deletes the record.
Changes WriteRecords(Slot records, std::span<const std::pair<std::string, Value>> values, bool collide);

}  // namespace trident
