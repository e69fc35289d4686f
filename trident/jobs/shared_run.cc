#include "trident/jobs/shared_run.h"

#include <algorithm>
#include <set>

#include "trident/text/message.h"
#include "trident/text/random_name.h"

namespace trident {
namespace {

constexpr const char* kServerId = "server id";

std::string PrefixOf(const std::string& token) { return Cat("(shared run ", token, " "); }

// Dropping a state drops the positions of all that feed it, and this record is written as one of those.
std::string WitnessOf(const std::string& token, const std::string& state) {
  return Cat(StreamRecord::kPrefix, PrefixOf(token), "into) ", state);
}

}  // namespace

struct SharedRun::Head {
  static Head FromValue(ValueView value) {
    if (value.is_null()) return {};
    const auto text = [&](std::string_view name) { return std::string(value.Find(name).text()); };
    Head head{text("token"), static_cast<RunState>(value.Find("state").as_int()), text("start"),
              value.Find("scheduled").as_int(), text("completed")};
    for (const ValueView state : value.Find("filled").items()) head.filled.emplace(state.text());
    for (const ValueView state : value.Find("filling").items()) head.filling.emplace(state.text());
    return head;
  }

  Value ToValue() const {
    return Value::Map({{"token", token},
                       {"state", static_cast<int>(state)},
                       {"start", start},
                       {"scheduled", scheduled},
                       {"completed", completed},
                       {"filled", Value::List({filled.begin(), filled.end()})},
                       {"filling", Value::List({filling.begin(), filling.end()})}});
  }

  bool over() const { return state == RunState::kCompleted || state == RunState::kCancelled; }

  std::string token;
  RunState state = RunState::kCancelled;
  // The last Start::id, and the last time of the schedule.
  std::string start;
  int64_t scheduled = 0;
  // The token of the last run that completed.
  std::string completed;
  // The shared states that this run and earlier ones write, and those of this one.
  std::set<std::string> filled;
  std::set<std::string> filling;
};

std::unique_ptr<SharedRun> SharedRun::Open(const History& history, const Blueprint& blueprint, std::string key,
                                           std::string token) {
  std::unique_ptr<SharedRun> run(new SharedRun(history, std::move(key), std::move(token)));
  for (const auto& [spec, ttl] : blueprint.states) {
    if (spec.shared == nullptr) continue;
    run->states_.push_back(spec);
    if (std::ranges::any_of(run->stores_, [&](const Kept& kept) { return kept.store->SameAs(*spec.shared); })) continue;
    run->stores_.push_back({spec.shared, std::make_unique<SharedRecords>(history.owned_store(), spec.shared)});
  }
  return !run->stores_.empty() && history.store().shares(run->records().slot()) ? std::move(run) : nullptr;
}

std::string SharedRun::KeyOf(const History& history, const JobPlan& job) {
  Value server = job.options.shared ? Value() : history.Read(kServerId);
  if (!job.options.shared && server.is_null()) {
    server = RandomName();
    history.store().Apply({.changes = {history.Write({{kServerId, server}})}});
  }
  const Arguments& arguments = job.options.arguments;
  return Cat("shared job ", ToJson(Value::List({job.name, Value::Map({arguments.begin(), arguments.end()}), server})));
}

SharedRecords& SharedRun::records(const SharedStore& store) {
  return *std::ranges::find_if(stores_, [&](const Kept& kept) { return kept.store->SameAs(store); })->records;
}

SharedRun::Head SharedRun::Update(const std::function<bool(Head&)>& change) {
  while (true) {
    const Value stored = records().Read(key_);
    Head head = Head::FromValue(stored);
    if (!change(head) || records().CompareAndSet(key_, stored, head.ToValue())) return head;
  }
}

std::optional<std::string> SharedRun::Join(const JobPlan& job, const Start& start) {
  if (!start.id.empty() && job.options.shared) RefuseOtherArguments(job, start.id);
  std::string replaced;
  bool passed = false;
  const auto join = [&](Head& head) {
    replaced.clear();
    CancelIfEmptied(head);
    const bool running = head.state == RunState::kRunning;
    passed = start.scheduled && *start.scheduled <= head.scheduled && !running;
    const bool fresh = start.again || start.scheduled;
    if (passed || (!start.id.empty() && start.id == head.start)) return false;
    if (!fresh && head.state == RunState::kCompleted && head.token == start.unfinished) return false;
    if (start.again && running) {
      throw Error(absl::StatusCode::kAlreadyExists,
                  Cat("job ", Quote(job.name), " is running with the same arguments on another server"));
    }
    if (head.over() || (fresh && !running)) {
      if (!fresh) RefuseIfFilled(job, head);
      replaced = std::exchange(head.token, RandomName());
      head.filling.clear();
    }
    head.state = RunState::kRunning;
    if (!start.id.empty()) head.start = start.id;
    head.scheduled = std::max(head.scheduled, start.scheduled.value_or(0));
    return true;
  };
  token_ = Update(join).token;
  if (!replaced.empty()) Sweep(PrefixOf(replaced));
  return passed ? std::nullopt : std::optional(token_);
}

void SharedRun::RefuseOtherArguments(const JobPlan& job, const std::string& start) {
  const std::string name = Cat("last start of job ", job.name);
  Value last = records().Read(name);
  while (last.is_null() || last.items()[0].text() != start) {
    if (records().CompareAndSet(name, last, Value::List({start, key_}))) return;
    last = records().Read(name);
  }
  if (last.items()[1].text() == key_) return;
  throw Error(absl::StatusCode::kFailedPrecondition,
              Cat("job ", Quote(job.name), " has other arguments on another server; deploy it with the same on all"));
}

void SharedRun::RefuseIfFilled(const JobPlan& job, const Head& head) const {
  for (const StateSpec& spec : states_) {
    if (head.filled.contains(spec.name) && history_.HasEntries(spec)) throw AlreadyFilled(job.name, spec.name);
  }
}

SharedRun::Stage SharedRun::Attend() {
  const Head head = Update([&](Head& stored) {
    if (stored.token != token_ || stored.over()) return false;
    return CancelIfEmptied(stored) || std::exchange(stored.state, RunState::kRunning) != RunState::kRunning;
  });
  if (head.completed == token_) return Stage::kCompleted;
  return head.token == token_ && !head.over() ? Stage::kUnderWay : Stage::kCancelled;
}

void SharedRun::Settle(RunState state) {
  bool changed = false;
  Update([&](Head& head) {
    changed = head.token == token_ && !head.over();
    head.state = state;
    if (state == RunState::kCompleted) head.completed = token_;
    return changed;
  });
  if (changed && state == RunState::kCompleted) Sweep(Cat(StreamRecord::kPrefix, PrefixOf(token_)));
}

void SharedRun::NoteFilled(const std::vector<std::string>& states) {
  Update([&](Head& head) {
    bool changed = false;
    for (const StateSpec& spec : states_) {
      if (head.token != token_ || head.over() || std::ranges::count(states, spec.name) == 0) continue;
      if (!head.filling.insert(spec.name).second) continue;
      Agree(WitnessOf(token_, spec.name), StreamRecord{.targets = {spec.name}, .job = true}.ToValue(),
            &records(*spec.shared));
      head.filled.insert(spec.name);
      changed = true;
    }
    return changed;
  });
}

bool SharedRun::CancelIfEmptied(Head& head) {
  const auto emptied = [&](const StateSpec& spec) {
    const std::string witness = WitnessOf(head.token, spec.name);
    return head.filling.contains(spec.name) && records(*spec.shared).Read(witness).is_null();
  };
  if (head.over() || std::ranges::none_of(states_, emptied)) return false;
  head.state = RunState::kCancelled;
  return true;
}

std::string SharedRun::NameOf(std::string_view what, uint64_t attempt) const {
  return Cat(PrefixOf(token_), attempt, ") ", what);
}

Value SharedRun::Agree(const std::string& name, const Value& value, SharedRecords* in) {
  SharedRecords& kept = in != nullptr ? *in : records();
  while (true) {
    if (Value stored = kept.Read(name); !stored.is_null()) return stored;
    if (kept.CompareAndSet(name, nullptr, value)) return value;
  }
}

// Drops the records whose names start with `prefix`, and the positions whose names do.
void SharedRun::Sweep(const std::string& prefix) {
  Store& store = history_.store();
  for (const Kept& kept : stores_) {
    const Slot slot = kept.records->slot();
    History::Records dropped;
    ForEachRecord(*(*store.committed())[slot], "", store.collide_hashes(),
                  [&](std::string_view name, ValueView /*value*/) {
                    if (name.starts_with(prefix) || name.starts_with(Cat(StreamRecord::kPrefix, prefix)))
                      dropped.emplace_back(name, nullptr);
                  });
    if (!dropped.empty())
      history_.Sync(store.Apply({.changes = {WriteRecords(slot, dropped, store.collide_hashes())}}));
  }
}

}  // namespace trident
