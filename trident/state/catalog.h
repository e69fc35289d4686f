#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "trident/state/layer.h"

namespace trident {

// A topology's states while it is compiled. The steps that write a state fix its shape, and those that read it are
// checked against that once all are known.
class StateCatalog {
 public:
  explicit StateCatalog(std::vector<std::string> names)
      : names_(std::move(names)), shapes_(names_.size()), savers_(names_.size()) {}

  size_t size() const { return names_.size(); }

  // These throw Error.
  size_t Find(const std::string& name) const;
  void AddWriter(size_t state, StateShape shape);
  // For an aggregator that saves more than its result, which means nothing to another kind.
  void AddSaver(size_t state, const std::string& aggregator);

  // `fits` is asked later, unless nothing writes the state. `wanted` says what the step expects.
  void AddReader(size_t state, std::string origin, std::string wanted, std::function<bool(StateShape)> fits);
  // The step and the cause of the first misfit.
  std::optional<std::pair<std::string, std::string>> CheckReaders() const;

 private:
  struct Reader {
    size_t state;
    std::string origin;
    std::string wanted;
    std::function<bool(StateShape)> fits;
  };

  std::string Holds(size_t state, StateShape shape) const;

  std::vector<std::string> names_;
  std::vector<std::optional<StateShape>> shapes_;
  std::vector<std::string> savers_;
  std::vector<Reader> readers_;
};

// "1 key field and 2 value fields".
std::string Describe(StateShape shape);

}  // namespace trident
