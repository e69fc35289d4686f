// Records that several servers read and change. Everything here blocks, and throws Error.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "trident/state/open_states.h"

namespace trident {

// Sets the record if it is `expected`, and returns whether it was, once that is committed. Null stands for none.
bool CompareAndSet(Store& store, Slot records, const std::string& name, const Value& expected, const Value& value);

// Keeps the records of a shared store open. Safe to share between threads.
class SharedRecords {
 public:
  SharedRecords(std::shared_ptr<Store> store, std::shared_ptr<const SharedStore> shared);

  Slot slot() const { return open_[0]; }
  // As they are committed, at one moment.
  std::vector<Value> Read(std::span<const std::string> names) const;
  Value Read(const std::string& name) const { return Read(std::span(&name, 1))[0]; }
  bool CompareAndSet(const std::string& name, const Value& expected, const Value& value) const {
    return trident::CompareAndSet(*store_, slot(), name, expected, value);
  }

 private:
  std::shared_ptr<Store> store_;
  OpenStates open_;
};

}  // namespace trident
