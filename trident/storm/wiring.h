// Spouts and bolts as they are declared, and the routes between them.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "trident/storm.h"

namespace trident::storm {

enum class Grouping : uint8_t { kShuffle, kFields, kPartialKey, kAll, kGlobal, kDirect, kCustom };

struct Input {
  Grouping grouping;
  std::string from;
  std::string stream;
  Fields fields;
  Chooser choose;
};

struct Component {
  // `bolt "count"`.
  std::string Title() const;

  std::string name;
  size_t tasks;
  // It has one of these.
  std::function<std::unique_ptr<Spout>()> make_spout;
  std::function<std::unique_ptr<Bolt>()> make_bolt;
  std::vector<std::pair<std::string, Fields>> streams;
  std::vector<Input> inputs;
  std::optional<std::chrono::milliseconds> tick;
};

struct Subscription {
  Input input;
  std::vector<size_t> key;
  // The bolt's tasks, among those of all components in their order.
  size_t first_task;
  size_t tasks;
};

// One stream of one component.
struct Route {
  std::string component;
  std::string stream;
  Fields fields;
  size_t number = 0;
  std::vector<Subscription> subscriptions;
};

// Throws Error for what does not fit.
std::vector<Route> Wire(const std::vector<Component>& components);
size_t FindRoute(const std::vector<Route>& routes, std::string_view component, std::string_view stream);

// The components that became a stream's source, and which of their streams go on as its rows.
struct Exports {
  std::vector<Component> components;
  std::set<std::pair<std::string, std::string>> streams;
};

}  // namespace trident::storm
