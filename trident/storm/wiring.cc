#include "trident/storm/wiring.h"

#include <algorithm>

#include "trident/plan/graph.h"
#include "trident/text/message.h"

namespace trident::storm {
namespace {

constexpr size_t kMostTasks = 1024;

template <typename Act>
void ForEach(const std::vector<Component>& components, Act act) {
  for (const Component& component : components) {
    try {
      act(component);
    } catch (...) {
      throw Error(CurrentFailure(component.Title()));
    }
  }
}

void Declare(const Component& component, std::vector<Route>& routes) {
  if (std::ranges::count(routes, component.name, &Route::component) != 0) throw Error("that name is taken");
  if (component.name.empty() || component.name.starts_with("__"))
    throw Error("a name is not empty, nor starts with __");
  if (component.tasks == 0 || component.tasks > kMostTasks) throw Error(Cat("it has 1 to ", kMostTasks, " tasks"));
  if (component.make_spout && (component.tick || !component.inputs.empty())) {
    throw Error("only a bolt has groupings and ticks");
  }
  if (component.make_bolt && !component.tick && component.inputs.empty())
    throw Error("it has no grouping and no ticks");
  if (component.tick && component.tick->count() <= 0) throw Error("ticks are at least 1ms apart");
  std::set<std::string> names;
  for (const auto& [stream, fields] : component.streams) {
    if (!names.insert(stream).second) throw Error(Cat("the stream ", Quote(stream), " is declared twice"));
    CheckDistinct(fields);
    routes.push_back({component.name, stream, fields, routes.size()});
  }
}

void Subscribe(const Input& input, size_t first_task, size_t tasks, Route& route) {
  const auto is_direct = [](const Input& any) { return any.grouping == Grouping::kDirect; };
  if (!route.subscriptions.empty() && is_direct(route.subscriptions[0].input) != is_direct(input)) {
    throw Error(Cat("the stream ", Quote(route.stream), " of ", Quote(route.component),
                    " cannot have direct groupings and others"));
  }
  if ((input.grouping == Grouping::kFields || input.grouping == Grouping::kPartialKey) && input.fields.empty()) {
    throw Error("a grouping by fields needs a field");
  }
  Flow numbered{.names = route.fields};
  while (numbered.ids.size() < route.fields.size()) numbered.ids.push_back(numbered.ids.size());
  const ColumnIds key = numbered.Find(input.fields);
  route.subscriptions.push_back({input, {key.begin(), key.end()}, first_task, tasks});
}

}  // namespace

std::string Component::Title() const { return Cat(make_spout ? "spout " : "bolt ", Quote(name)); }

size_t FindRoute(const std::vector<Route>& routes, std::string_view component, std::string_view stream) {
  std::vector<std::string> components;
  std::vector<std::string> streams;
  for (const Route& route : routes) {
    if (components.emplace_back(route.component) == component && streams.emplace_back(route.stream) == stream) {
      return route.number;
    }
  }
  if (streams.empty()) throw Error(Cat("no spout or bolt ", Quote(component), Suggest(component, components)));
  throw Error(Cat(Quote(component), " has no stream ", Quote(stream), "; it has ", Listed(streams)));
}

std::vector<Route> Wire(const std::vector<Component>& components) {
  if (components.empty()) throw Error("it has no spout and no bolt");
  std::vector<Route> routes;
  ForEach(components, [&](const Component& component) { Declare(component, routes); });
  size_t first_task = 0;
  ForEach(components, [&](const Component& component) {
    for (const Input& input : component.inputs) {
      Subscribe(input, first_task, component.tasks, routes[FindRoute(routes, input.from, input.stream)]);
    }
    first_task += component.tasks;
  });
  return routes;
}

}  // namespace trident::storm
