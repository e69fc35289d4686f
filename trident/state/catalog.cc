#include "trident/state/catalog.h"

#include <algorithm>

#include "trident/text/message.h"

namespace trident {

std::string Describe(StateShape shape) {
  return Cat(Counted(shape.key_fields, "key field"), " and ", Counted(shape.value_fields, "value field"));
}

std::string StateCatalog::Holds(size_t state, StateShape shape) const {
  return Cat("the state ", Quote(names_[state]), " is written with ", Describe(shape));
}

size_t StateCatalog::Find(const std::string& name) const {
  const auto found = std::ranges::find(names_, name);
  if (found == names_.end()) {
    throw Error(Cat("no state ", Quote(name), "; the topology has ", Listed(names_), Suggest(name, names_)));
  }
  return found - names_.begin();
}

void StateCatalog::AddWriter(size_t state, StateShape shape) {
  if (const StateShape known = shapes_[state].value_or(shape); known != shape) {
    throw Error(Cat(Holds(state, known), " elsewhere, but with ", Describe(shape), " here"));
  }
  shapes_[state] = shape;
}

void StateCatalog::AddSaver(size_t state, const std::string& aggregator) {
  if (!savers_[state].empty() && savers_[state] != aggregator) {
    throw Error(Cat("the state ", Quote(names_[state]), " is kept by ", savers_[state], " elsewhere, so ", aggregator,
                    " cannot go on from it"));
  }
  savers_[state] = aggregator;
}

void StateCatalog::AddReader(size_t state, std::string origin, std::string wanted,
                             std::function<bool(StateShape)> fits) {
  readers_.push_back({state, std::move(origin), std::move(wanted), std::move(fits)});
}

std::optional<std::pair<std::string, std::string>> StateCatalog::CheckReaders() const {
  for (const Reader& reader : readers_) {
    if (const auto& shape = shapes_[reader.state]; shape && !reader.fits(*shape)) {
      return std::pair(reader.origin, Cat(Holds(reader.state, *shape), ", but this step names ", reader.wanted));
    }
  }
  return std::nullopt;
}

}  // namespace trident
