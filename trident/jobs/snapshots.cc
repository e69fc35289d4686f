#include "trident/jobs/snapshots.h"

#include <algorithm>
#include <set>

#include "trident/state/copy.h"
#include "trident/text/message.h"

namespace trident {
namespace {

constexpr std::string_view kPrefix = "snapshot ";
constexpr size_t kLongestName = 255;

// Where the entries of the snapshot's state with this number are kept.
StateSpec CopyOf(const std::string& name, size_t number, const StateSpec& state) {
  return {Cat("(snapshot ", name, ", state ", number, ")"), Keeping::kDurable, state.shape};
}

std::vector<StateSpec> SpecsOf(ValueView snapshot) {
  std::vector<StateSpec> specs;
  for (const ValueView state : snapshot.Find("states").items()) {
    const auto items = state.items();
    uint32_t id = 0;
    specs.push_back(StateSpec::FromValue(std::string(items[0].text()), items[2], id));
    specs.back().keeping = static_cast<Keeping>(items[1].as_int());
  }
  return specs;
}

std::vector<StateSpec> CopiesOf(const std::string& name, const std::vector<StateSpec>& states) {
  std::vector<StateSpec> copies;
  copies.reserve(states.size());
  for (const StateSpec& state : states) copies.push_back(CopyOf(name, copies.size(), state));
  return copies;
}

// Makes the state in `slot` equal to `state`.
Changes Replace(Slot slot, const StateView& state, StateShape shape, bool collide) {
  const std::shared_ptr<Layer> layer = CopyOf(state, shape, collide);
  return {slot, true, layer->size() == 0 ? nullptr : layer};
}

}  // namespace

Value SavedRuns::Get(const std::string& name) const {
  Value snapshot = history_.Read(Cat(kPrefix, name));
  if (!snapshot.is_null()) return snapshot;
  std::vector<std::string> names;
  for (const auto& [known, job] : List()) names.push_back(known);
  throw Error(absl::StatusCode::kNotFound, Cat("no snapshot ", Quote(name), Suggest(name, names)));
}

Store::Ticket SavedRuns::Save(const RunRecord& run, const std::string& name) const {
  if (name.empty() || name.size() > kLongestName || !IsUtf8(name))
    throw Error(Cat("a snapshot's name is 1 to ", kLongestName, " bytes of UTF-8"));
  if (!history_.Read(Cat(kPrefix, name)).is_null())
    throw Error(absl::StatusCode::kAlreadyExists, Cat("there is a snapshot ", Quote(name), " already"));
  // A state is read as it is only while it is open, and a step may open one just before the moment.
  const OpenStates before(store_, store_.List());
  const std::shared_ptr<const Snapshot> moment = store_.newest();
  const OpenStates all(store_, store_.List());
  std::vector<Value> positions;
  std::set<std::string> targets;
  for (const StepStatus& step : run.status.steps) {
    for (const Keeping keeping : {Keeping::kDurable, Keeping::kMemory}) {
      const Value position = history_.StepValue(*moment, run, step.name, keeping);
      if (position.is_null()) continue;
      positions.push_back(Value::List({step.name, static_cast<int>(keeping), position}));
      for (std::string& target : StreamRecord::FromValue(position).targets) targets.insert(std::move(target));
    }
  }
  std::vector<StateSpec> specs;
  std::vector<Value> states;
  std::vector<std::shared_ptr<const StateView>> views;
  for (size_t state = 0; const StateSpec& spec : all.specs()) {
    const Slot slot = all[state++];
    if (!targets.contains(spec.name) || !spec.shape) continue;
    specs.push_back(spec);
    states.push_back(Value::List({spec.name, static_cast<int>(spec.keeping), spec.ToValue(0)}));
    views.push_back(slot < moment->size() ? (*moment)[slot] : std::make_shared<StateView>());
  }
  const OpenStates copies(store_, CopiesOf(name, specs));
  Commit commit{{history_.Write({{Cat(kPrefix, name), Value::Map({{"run", run.ToValue()},
                                                                  {"positions", Value::List(positions)},
                                                                  {"states", Value::List(states)}})}})}};
  for (size_t state = 0; state < specs.size(); ++state) {
    commit.changes.push_back(Replace(copies[state], *views[state], *specs[state].shape, store_.collide_hashes()));
  }
  return store_.Apply(std::move(commit));
}

Store::Ticket SavedRuns::Drop(const std::string& name) const {
  const OpenStates copies(store_, CopiesOf(name, SpecsOf(Get(name))));
  Commit commit{{history_.Write({{Cat(kPrefix, name), nullptr}})}};
  for (size_t state = 0; state < copies.specs().size(); ++state) commit.changes.push_back({copies[state], true});
  return store_.Apply(std::move(commit));
}

std::map<std::string, std::string> SavedRuns::List() const {
  std::map<std::string, std::string> jobs;
  history_.ForEach(std::string(kPrefix), [&](std::string_view name, ValueView snapshot) {
    jobs.emplace(name, RunRecord::FromValue(snapshot.Find("run")).status.job);
  });
  return jobs;
}

RunRecord SavedRuns::RunOf(const std::string& name) const { return RunRecord::FromValue(Get(name).Find("run")); }

Leftovers SavedRuns::LeftoversOf(const std::string& name) const {
  const Value snapshot = Get(name);
  return {RunOf(name), [&](const std::string& slice) -> std::optional<StreamRecord> {
            for (const ValueView position : snapshot.Find("positions").items()) {
              if (position.items()[0].text() == slice) return StreamRecord::FromValue(position.items()[2]);
            }
            return std::nullopt;
          }};
}

std::vector<std::string> SavedRuns::StatesOf(const std::string& name) const {
  std::vector<std::string> names;
  for (const StateSpec& spec : SpecsOf(Get(name))) names.push_back(spec.name);
  return names;
}

Store::Ticket SavedRuns::Restore(const std::string& name, const RunRecord& run) const {
  const Value snapshot = Get(name);
  const std::string old_lane = RunOf(name).LaneSuffix();
  const auto move_to_lane = [&](std::string& state) {
    if (state.starts_with('(') && state.ends_with(old_lane))
      state.replace(state.size() - old_lane.size(), old_lane.size(), run.LaneSuffix());
  };
  std::vector<StateSpec> specs = SpecsOf(snapshot);
  const OpenStates copies(store_, CopiesOf(name, specs));
  for (StateSpec& spec : specs) move_to_lane(spec.name);
  // What they have added since would be lost, as their positions do not go back.
  history_.ForEach(std::string(StreamRecord::kPrefix), [&](std::string_view writer, ValueView record) {
    for (const std::string& target : StreamRecord::FromValue(record).targets) {
      if (std::ranges::count(specs, target, &StateSpec::name) == 0) continue;
      throw Error(absl::StatusCode::kFailedPrecondition,
                  Cat("the state ", Quote(target), " cannot be put back, as ", Quote(writer), " writes it too"));
    }
  });
  const OpenStates states(store_, specs);
  const std::shared_ptr<const Snapshot> now = store_.newest();
  Commit commit;
  for (size_t state = 0; state < specs.size(); ++state) {
    commit.changes.push_back(
        Replace(states[state], *(*now)[copies[state]], *specs[state].shape, store_.collide_hashes()));
  }
  for (const ValueView position : snapshot.Find("positions").items()) {
    const auto items = position.items();
    StreamRecord record = StreamRecord::FromValue(items[2]);
    std::ranges::for_each(record.targets, move_to_lane);
    commit.changes.push_back(history_.WriteStep(run, std::string(items[0].text()),
                                                static_cast<Keeping>(items[1].as_int()), record.ToValue()));
  }
  return history_.Save(run, std::move(commit));
}

}  // namespace trident
