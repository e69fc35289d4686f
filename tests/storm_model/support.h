#pragma once

#include <map>
#include <mutex>
#include <random>

#include "tests/trident/support.h"
#include "trident/codec.h"
#include "trident/feeder.h"
#include "trident/map_state.h"

namespace trident::testing {

// The text of the Error that `act` throws; empty if it throws none.
inline std::string FailureOf(const std::function<void()>& act) try {
  act();
  return "";
} catch (const Error& error) {
  return error.what();
}

// Seeded faults, for any thread.
class Faults {
 public:
  explicit Faults(uint32_t seed) : random_(seed) {}

  size_t Below(size_t limit) {
    const std::lock_guard lock(mutex_);
    return random_() % limit;
  }

  void MaybeCrash(size_t one_in) {
    if (Below(one_in) == 0) throw Error(absl::StatusCode::kUnavailable, "crash");
  }

 private:
  std::mutex mutex_;
  std::mt19937 random_;
};

struct BytesMap : BackingMap {
  std::vector<Value> MultiGet(std::span<const Value> keys) override {
    const std::lock_guard lock(mutex);
    ++gets;
    std::vector<Value> found;
    for (const Value& key : keys) {
      const auto entry = entries.find(ToBytes(key));
      found.push_back(entry == entries.end() ? Value() : FromBytes(entry->second));
    }
    return found;
  }

  void MultiPut(std::span<const Value> keys, std::span<const Value> values) override {
    const std::lock_guard lock(mutex);
    for (size_t i = 0; i < keys.size(); ++i) {
      before_put();
      entries[ToBytes(keys[i])] = ToBytes(values[i]);
    }
  }

  Value ValueOf(const Row& key) { return MultiGet(Row{Value::List(key)})[0].Find("value"); }

  std::mutex mutex;
  std::map<std::string, std::string> entries;
  std::function<void()> before_put = [] {};
  size_t gets = 0;
};

}  // namespace trident::testing
