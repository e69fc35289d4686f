#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trident/state/spec.h"

namespace trident {

// A topology's states, by its own numbers for them. The steps that write a state fix its shape, and those that read it
// are checked against that once all are known.
class StateCatalog {
 public:
  // Returns its number.
  size_t Add(StateSpec spec, std::optional<std::chrono::milliseconds> ttl = {});

  std::vector<StateSpec>& specs() { return specs_; }
  const std::vector<StateSpec>& specs() const { return specs_; }
  std::optional<std::chrono::milliseconds> ttl(size_t state) const { return ttls_[state]; }

  // These throw Error.
  size_t Find(const std::string& name) const;
  void AddWriter(size_t state, StateShape shape, std::span<const std::string> key_names);
  // One that saves `apart` from its result means nothing to another kind.
  void AddAggregator(size_t state, const std::string& aggregator, bool apart);

  // The step at `origin` expects that shape, or only that many fields in all.
  void AddReader(size_t state, std::string origin, StateShape shape);
  void AddReader(size_t state, std::string origin, size_t fields);
  // The step and the cause of the first misfit. A state that only has readers gets its shape from them.
  std::optional<std::pair<std::string, std::string>> CheckReaders();

 private:
  struct Reader {
    size_t state;
    std::string origin;
    size_t fields;
    std::optional<StateShape> shape;
  };

  std::string Holds(size_t state, StateShape shape) const;

  std::vector<StateSpec> specs_;
  std::vector<std::optional<std::chrono::milliseconds>> ttls_;
  std::vector<std::string> savers_;
  std::vector<Reader> readers_;
};

}  // namespace trident
