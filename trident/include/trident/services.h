// Objects that a topology makes once and hands to its steps, such as a connection pool or a client.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <typeindex>
#include <vector>

namespace trident {

// Given to a step's Prepare, and for use only there. What it hands out outlives every step's Cleanup.
class Services {
 public:
  using Factory = std::function<std::shared_ptr<void>(Services&)>;

  explicit Services(std::map<std::type_index, Factory> factories) : factories_(std::move(factories)) {}
  Services(const Services&) = delete;
  Services& operator=(const Services&) = delete;
  ~Services();

  // Makes the service on first use. Throws Error if Topology::Provide was not called for T.
  template <typename T>
  T& Get() {
    return *static_cast<T*>(Find(typeid(T)));
  }

  // Runs `cleanup` after the topology's last call, in the reverse order of these calls.
  void OnCleanup(std::function<void()> cleanup) { cleanups_.push_back(std::move(cleanup)); }

 private:
  void* Find(std::type_index type);

  std::map<std::type_index, Factory> factories_;
  std::vector<std::pair<std::type_index, std::shared_ptr<void>>> made_;
  std::vector<std::function<void()>> cleanups_;
};

}  // namespace trident
