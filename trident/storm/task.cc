#include "trident/storm/task.h"

#include <algorithm>

#include "trident/data/codec.h"
#include "trident/text/message.h"

namespace trident::storm {
namespace {

const Route& TickRoute() {
  static const Route* const route = new Route{"__system", "__tick", {"time"}};
  return *route;
}

size_t HashOf(const Row& values, std::span<const size_t> key) {
  std::string bytes;
  for (const size_t field : key) WriteKey(values[field], bytes);
  return std::hash<std::string>()(bytes);
}

}  // namespace

const Row& Tuple::values() const { return delivered_->message->values; }
const std::string& Tuple::component() const { return delivered_->message->route.component; }
const std::string& Tuple::stream() const { return delivered_->message->route.stream; }
size_t Tuple::task() const { return delivered_->message->task; }
bool Tuple::is_tick() const { return &delivered_->message->route == &TickRoute(); }

const Value& Tuple::operator[](size_t field) const {
  if (field < values().size()) return values()[field];
  throw Error(Cat("no field ", field, "; the tuple has ", Listed(delivered_->message->route.fields)));
}

const Value& Tuple::operator[](std::string_view field) const {
  const Fields& fields = delivered_->message->route.fields;
  const auto found = std::ranges::find(fields, field);
  if (found == fields.end()) throw Error(Cat("no field ", Quote(field), "; the tuple has ", Listed(fields)));
  return values()[found - fields.begin()];
}

void Collector::Emit(std::span<const Tuple> anchors, Row values, const To& to) {
  task_.Emit(anchors, std::move(values), to, {});
}
void Collector::Ack(const Tuple& tuple) { task_.Settle(tuple, Action::Kind::kAck); }
void Collector::Fail(const Tuple& tuple) { task_.Settle(tuple, Action::Kind::kFail); }
void SpoutCollector::Emit(Row values, Value id, const To& to) { task_.Emit({}, std::move(values), to, std::move(id)); }

Task::Task(const Component& component, size_t number, const std::vector<Route>& routes, const SourceContext& source)
    : component_(component),
      source_(source),
      context_{component.name, number, component.tasks, source.now, source.log} {
  for (const Route& route : routes) {
    if (route.component != component.name) continue;
    outlets_.push_back({route});
    for (const Subscription& to : route.subscriptions) outlets_.back().links.push_back({to, to.input.choose, number});
  }
}

std::string Task::Title() const { return Cat(component_.Title(), ", task ", context_.task); }

void Task::Open() try {
  if (component_.make_spout) {
    spout_ = component_.make_spout();
    spout_->Open(context_);
  } else {
    bolt_ = component_.make_bolt();
    bolt_->Prepare(context_);
  }
  open_ = true;
} catch (...) {
  throw Error(CurrentFailure(Title()));
}

void Task::Close() try {
  if (std::exchange(open_, false)) spout_ ? spout_->Close() : bolt_->Cleanup();
} catch (...) {
  throw Error(CurrentFailure(Title()));
}

size_t Task::Poll() try {
  const size_t before = actions_.size();
  SpoutCollector out(*this);
  spout_->Next(out);
  return actions_.size() - before;
} catch (...) {
  throw Error(CurrentFailure(Title()));
}

void Task::Tell(const Value& id, bool acked) try {
  --pending_;
  acked ? spout_->Ack(id) : spout_->Fail(id);
} catch (...) {
  throw Error(CurrentFailure(Title()));
}

void Task::Receive(std::shared_ptr<const Message> message) {
  inbox_.emplace_back(std::make_shared<Delivered>(Delivered{std::move(message)}));
}

void Task::ReceiveTick(int64_t now) { Receive(std::make_shared<Message>(Message{TickRoute(), 0, {now}})); }

void Task::ExecuteAll() {
  {
    const std::lock_guard lock(mutex_);
    executing_ = true;
  }
  absl::Status first;
  size_t failures = 0;
  for (const Tuple& tuple : inbox_) {
    // The trees of the rest fail as the stream closes.
    if (source_.stopping()) break;
    try {
      bolt_->Execute(tuple, collector_);
    } catch (...) {
      if (failures++ == 0) first = CurrentFailure("");
      collector_.Fail(tuple);
    }
  }
  inbox_.clear();
  if (failures != 0) {
    source_.log(Cat(Title(), ", failed ", Counted(failures, "tuple"), ": ", std::string(first.message())));
  }
}

void Task::Emit(std::span<const Tuple> anchors, Row values, const To& to, Value id) {
  std::unique_lock lock(mutex_);
  auto outlet = std::ranges::find_if(outlets_, [&](const Outlet& any) { return any.route.stream == to.stream; });
  if (outlet == outlets_.end()) throw Error(Cat("the stream ", Quote(to.stream), " has not been declared"));
  if (const Fields& fields = outlet->route.fields; values.size() != fields.size()) {
    throw Error(Cat("emitted ", Counted(values.size(), "value"), " to the stream ", Quote(to.stream), ", which has ",
                    Listed(fields)));
  }
  Action action{.kind = Action::Kind::kEmit, .id = std::move(id)};
  for (Link& link : outlet->links) Choose(link, values, to.task, action.receivers);
  for (const Tuple& anchor : anchors) action.tuples.push_back(anchor.delivered_);
  action.message = std::make_shared<Message>(Message{outlet->route, context_.task, std::move(values)});
  if (!action.id.is_null()) ++pending_;
  Note(std::move(action), lock);
}

void Task::Choose(Link& link, const Row& values, std::optional<size_t> direct, std::vector<size_t>& receivers) {
  const size_t tasks = link.to.tasks;
  const auto send = [&](size_t task) {
    if (task >= tasks) throw Error(Cat("emitted to task ", task, " of a bolt with ", Counted(tasks, "task")));
    receivers.push_back(link.to.first_task + task);
  };
  if (direct.has_value() != (link.to.input.grouping == Grouping::kDirect)) {
    throw Error(Cat("the stream ", Quote(link.to.input.stream),
                    direct ? " has no direct grouping, so a tuple cannot name a task"
                           : " has a direct grouping, so a tuple must name a task"));
  }
  switch (link.to.input.grouping) {
    case Grouping::kShuffle:
      return send(link.turn++ % tasks);
    case Grouping::kFields:
      return send(HashOf(values, link.to.key) % tasks);
    case Grouping::kPartialKey: {
      const size_t hash = HashOf(values, link.to.key);
      const size_t first = hash % tasks;
      const size_t second = (first + 1 + hash / tasks % std::max<size_t>(tasks - 1, 1)) % tasks;
      link.sent.resize(tasks);
      const size_t idler = link.sent[second] < link.sent[first] ? second : first;
      ++link.sent[idler];
      return send(idler);
    }
    case Grouping::kAll:
      for (size_t task = 0; task < tasks; ++task) send(task);
      return;
    case Grouping::kGlobal:
    case Grouping::kDirect:
      return send(direct.value_or(0));
    case Grouping::kCustom:
      std::ranges::for_each(link.choose(values, tasks), send);
  }
}

void Task::Settle(const Tuple& tuple, Action::Kind kind) {
  std::unique_lock lock(mutex_);
  Note({kind, {tuple.delivered_}}, lock);
}

void Task::Note(Action action, std::unique_lock<std::mutex>& lock) {
  actions_.push_back(std::move(action));
  const bool wake = component_.make_bolt && !executing_ && actions_.size() == 1;
  lock.unlock();
  if (wake) source_.wake();
}

std::vector<Action> Task::TakeActions() {
  const std::lock_guard lock(mutex_);
  executing_ = false;
  return std::exchange(actions_, {});
}

}  // namespace trident::storm
