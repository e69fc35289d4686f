#include "trident/state/catalog.h"

#include <algorithm>

#include "trident/text/message.h"

namespace trident {

size_t StateCatalog::Add(StateSpec spec, std::optional<std::chrono::milliseconds> ttl) {
  specs_.push_back(std::move(spec));
  ttls_.push_back(ttl);
  savers_.emplace_back();
  return specs_.size() - 1;
}

std::string StateCatalog::Holds(size_t state, StateShape shape) const {
  return Cat("the state ", Quote(specs_[state].name), " is written with ", Describe(shape));
}

size_t StateCatalog::Find(const std::string& name) const {
  const auto found = std::ranges::find(specs_, name, &StateSpec::name);
  if (found != specs_.end() && !found->hidden()) return found - specs_.begin();
  std::vector<std::string> names;
  for (const StateSpec& spec : specs_) {
    if (!spec.hidden()) names.push_back(spec.name);
  }
  if (names.empty()) throw Error(Cat("no state ", Quote(name), "; declare it under `states`, or with NewState"));
  throw Error(Cat("no state ", Quote(name), "; the topology has ", Listed(names), Suggest(name, names)));
}

void StateCatalog::AddWriter(size_t state, StateShape shape, std::span<const std::string> key_names) {
  StateSpec& spec = specs_[state];
  if (const StateShape known = spec.shape.value_or(shape); known != shape) {
    throw Error(Cat(Holds(state, known), " elsewhere, but with ", Describe(shape), " here"));
  }
  if (!spec.shape) spec.key_names.assign(key_names.begin(), key_names.end());
  spec.shape = shape;
}

void StateCatalog::AddAggregator(size_t state, const std::string& aggregator, bool apart) {
  // A sum can go on from a count, and a count from a sum.
  const std::string kind = aggregator == "count" || aggregator == "sum" ? "count or sum" : aggregator;
  if (std::ranges::count(specs_[state].kept_by, kind) == 0) specs_[state].kept_by.push_back(kind);
  if (!apart) return;
  if (!savers_[state].empty() && savers_[state] != aggregator) {
    throw Error(Cat("the state ", Quote(specs_[state].name), " is kept by ", savers_[state], " elsewhere, so ",
                    aggregator, " cannot go on from it"));
  }
  savers_[state] = aggregator;
}

void StateCatalog::AddReader(size_t state, std::string origin, StateShape shape) {
  readers_.push_back({state, std::move(origin), shape.fields(), shape});
}

void StateCatalog::AddReader(size_t state, std::string origin, size_t fields) {
  readers_.push_back({state, std::move(origin), fields});
}

std::optional<std::pair<std::string, std::string>> StateCatalog::CheckReaders() {
  for (const Reader& reader : readers_) {
    if (!specs_[reader.state].shape) specs_[reader.state].shape = reader.shape;
  }
  for (const Reader& reader : readers_) {
    const std::optional<StateShape>& shape = specs_[reader.state].shape;
    if (!shape || (reader.shape ? reader.shape == shape : reader.fields == shape->fields())) continue;
    return std::pair(reader.origin, Cat(Holds(reader.state, *shape), ", but this step names ",
                                        reader.shape ? Describe(*reader.shape) : Counted(reader.fields, "field")));
  }
  return std::nullopt;
}

}  // namespace trident
