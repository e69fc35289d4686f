// Records that several servers read and change. Everything here blocks, and throws Error.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "trident/state/store.h"

namespace trident {

// ReadRecord for each name, in one round trip.
std::vector<Value> ReadRecords(const StateView& records, std::span<const std::string> names, int64_t now, bool collide);

// Sets the record if it is `expected`, and returns whether it was, once that is committed. Null stands for none.
bool CompareAndSet(Store& store, Slot records, const std::string& name, const Value& expected, const Value& value);

// Keeps the records of a shared store open. Safe to share between threads.
class SharedRecords {
 public:
  SharedRecords(std::shared_ptr<Store> store, std::shared_ptr<const SharedStore> shared);
  SharedRecords(const SharedRecords&) = delete;
  SharedRecords& operator=(const SharedRecords&) = delete;
  ~SharedRecords() { store_->Close({&slot_, 1}); }

  Slot slot() const { return slot_; }

  // As they are committed, at one moment.
  std::vector<Value> Read(std::span<const std::string> names) const;
  Value Read(const std::string& name) const { return Read(std::span(&name, 1))[0]; }
  bool CompareAndSet(const std::string& name, const Value& expected, const Value& value) const {
    return trident::CompareAndSet(*store_, slot_, name, expected, value);
  }

 private:
  std::shared_ptr<Store> store_;
  Slot slot_;
};

}  // namespace trident
