#include "trident/state/shared/states.h"

#include "trident/state/refusal.h"
#include "trident/text/message.h"

namespace trident {
namespace {

constexpr std::chrono::seconds kClaimPatience(2);

StateSpec CatalogSpec() { return {.name = "(catalog)", .shape = RecordsSpec(Keeping::kDurable).shape}; }

// With the shape, so that a server which is still on another version cannot misread a state that was made anew.
std::string TableOf(const StateSpec& spec) {
  return Cat(spec.name, ":", spec.shape->key_fields, ":", spec.shape->value_fields);
}

std::string LeaseOf(const std::string& claim) { return "claim " + claim; }

}  // namespace

SharedStates::SharedStates(std::shared_ptr<const SharedStore> store, const std::string& name,
                           const StoreOptions& options, Store::Ticket no_ticket)
    : store_(std::move(store)),
      collide_(options.collide_hashes),
      link_(std::make_shared<Link>([store = store_, name] { return store->connect(name); })),
      upkeep_(link_),
      writer_(link_, upkeep_, options.cache_bytes / 8, collide_, no_ticket) {}

SharedStates::View SharedStates::Now(bool applied, GiveUp give_up) {
  View view =
      applied ? writer_.Newest(std::move(give_up)) : View{std::make_shared<SharedMoment>(link_, std::move(give_up))};
  upkeep_.Watch(view.base);
  return view;
}

StateView SharedStates::Of(const View& view, const StateSpec& spec) {
  std::string table = TableOf(spec);
  const auto found = view.changes.find(table);
  const PendingChanges changes = found != view.changes.end() ? found->second : PendingChanges();
  return {changes.layers, changes.cleared ? nullptr : view.base->Of(std::move(table)), 0, *spec.shape};
}

StateSpec SharedStates::SpecOf(std::string_view name, ValueView record) const {
  uint32_t id = 0;
  StateSpec spec = StateSpec::FromValue(std::string(name), record, id);
  spec.shared = store_;
  return spec;
}

std::vector<StateSpec> SharedStates::Catalog(const View& view) const {
  std::vector<StateSpec> specs;
  ForEachRecord(Of(view, CatalogSpec()), "", collide_,
                [&](std::string_view name, ValueView record) { specs.push_back(SpecOf(name, record)); });
  return specs;
}

std::optional<StateSpec> SharedStates::Stored(const View& view, const std::string& name) const {
  const Value record = ReadRecord(Of(view, CatalogSpec()), name, 0, collide_);
  return record.is_null() ? std::nullopt : std::optional(SpecOf(name, record));
}

bool SharedStates::IsEmpty(const View& view, const StateSpec& spec) const {
  return !HasEntries(Of(view, spec), collide_);
}

StateSpec SharedStates::Reconcile(const View& view, const std::optional<StateSpec>& stored,
                                  const StateSpec& spec) const {
  if (!stored) return spec;
  if (const std::string misfit = stored->Misfit(spec); !misfit.empty()) {
    if (!IsEmpty(view, *stored)) throw Refusal(spec, misfit);
    return spec;
  }
  StateSpec both = *stored;
  both.Learn(spec);
  return both;
}

Store::Ticket SharedStates::Apply(std::span<const StateSpec* const> specs, const Commit& commit) {
  writer_.CheckLease();
  const View view = writer_.Newest(nullptr);
  ChangesByTable changes;
  std::vector<std::pair<std::string, Value>> listings;
  for (size_t index = 0; const Changes& change : commit.changes) {
    StateSpec spec = *specs[index++];
    const std::optional<StateSpec> stored = Stored(view, spec.name);
    if (change.layer != nullptr) spec.shape = change.layer->shape();
    if (!spec.shape && !stored) continue;
    changes[TableOf(spec.shape ? spec : *stored)].Add(change.cleared, change.layer);
    if (change.layer == nullptr) continue;
    const Value listing = Reconcile(view, stored, spec).ToValue(0);
    if (!stored || listing != stored->ToValue(0)) listings.emplace_back(spec.name, listing);
  }
  if (!listings.empty()) changes[TableOf(CatalogSpec())].layers = {WriteRecords(0, listings, collide_).layer};
  return writer_.Apply(changes, commit);
}

bool SharedStates::Claim(const std::string& name) {
  const std::string lease = LeaseOf(name);
  if (upkeep_.Standing(lease).held) return true;
  const auto take = [&](SharedDatabase& database) { return database.Take(lease, claimant_, kLeaseTime, false).held; };
  if (!link_->Use(Link::As::kReader, After(kClaimPatience), take)) return false;
  upkeep_.Hold(lease, claimant_);
  return true;
}

void SharedStates::Disclaim(const std::string& name) { upkeep_.GiveBack(LeaseOf(name)); }

}  // namespace trident
