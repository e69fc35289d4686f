#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "trident/state/shared/writer.h"

namespace trident {

// The states of one name in one database, as this process reaches them. Each is a table, and another table is the
// catalog of their kinds. Safe to share between threads. It fails by throwing Error.
class SharedStates {
 public:
  using View = SharedWriter::Applied;

  // `name` is that of `store`, or else the default. Its tickets follow `no_ticket`.
  SharedStates(std::shared_ptr<const SharedStore> store, const std::string& name, const StoreOptions& options,
               Store::Ticket no_ticket);

  bool on_own_thread() const { return writer_.on_own_thread(); }
  const std::shared_ptr<const SharedStore>& store() const { return store_; }
  SharedWriter& writer() { return writer_; }
  absl::Status trouble() { return upkeep_.trouble(); }
  void CloseIdle() { link_->CloseIdle(); }

  // One moment: with what this process has applied, or with only what is committed.
  View Now(bool applied, GiveUp give_up);
  // `spec` has its shape.
  static StateView Of(const View& view, const StateSpec& spec);

  std::vector<StateSpec> Catalog(const View& view) const;
  std::optional<StateSpec> Stored(const View& view, const std::string& name) const;
  bool IsEmpty(const View& view, const StateSpec& spec) const;
  // What the catalog should say of a state that is used as `spec`. Refuses one that holds something else.
  StateSpec Reconcile(const View& view, const std::optional<StateSpec>& stored, const StateSpec& spec) const;

  // With a turn. There is a spec for each of the commit's changes.
  Store::Ticket Apply(std::span<const StateSpec* const> specs, const Commit& commit);

  bool Claim(const std::string& name);
  void Disclaim(const std::string& name);

 private:
  StateSpec SpecOf(std::string_view name, ValueView record) const;

  const std::shared_ptr<const SharedStore> store_;
  const bool collide_;
  const int64_t claimant_ = RandomToken();
  const std::shared_ptr<Link> link_;
  Upkeep upkeep_;
  SharedWriter writer_;
};

}  // namespace trident
