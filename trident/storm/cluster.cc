// Bolts run while a batch is made, not as its steps: a batch may be tried many times, and a bolt must see a tuple once.
#include "trident/storm/cluster.h"

#include <algorithm>
#include <future>

#include "trident/own/row_batch.h"
#include "trident/storm/task.h"
#include "trident/text/message.h"

namespace trident::storm {
namespace {

// Spouts that are slow and never dry must not hold up the tuples that they have given.
constexpr std::chrono::milliseconds kLongestPoll(5);

class Cluster final : public StreamSource {
 public:
  Cluster(Exports exports, Options options, const SourceContext& context, const Schema& schema)
      : components_(std::move(exports.components)),
        routes_(Wire(components_)),
        exported_(routes_.size()),
        options_(std::move(options)),
        context_(context),
        schema_(schema),
        trees_(options_, [this](size_t task, const Value& id, bool acked) { Tell(*tasks_[task], id, acked); }) {
    for (const auto& [component, stream] : exports.streams) exported_[FindRoute(routes_, component, stream)] = true;
  }

  ~Cluster() override {
    closing_ = true;
    Logged([this] {
      // A spout that threw may have emitted first.
      CarryOutActions();
      trees_.TellSettled(committed_, 0);
      trees_.FailAll();
    });
    for (const auto& task : tasks_) Logged([&] { task->Close(); });
  }

  Poll Next(size_t max_rows) override {
    if (tasks_.empty()) OpenTasks();
    bool worked = CarryOutActions();
    const int64_t now = context_.now();
    trees_.FailExpired(now);
    trees_.TellSettled(committed_, now);
    const int64_t next_tick = Tick(now);
    // What goes round a cycle is left for later batches, and holds the spouts back until it is done.
    const bool behind = std::exchange(behind_, false);
    const bool full = !behind && PollSpouts(max_rows);
    worked = CarryOutActions() || worked;
    for (size_t round = 0; round < components_.size() && ExecuteBolts(); ++round) {
      worked = true;
      CarryOutActions();
    }
    behind_ = std::ranges::any_of(tasks_, &Task::busy);
    if (!worked) return {.ask_at = std::min(next_tick, now + options_.poll_every.count())};
    trees_.EndBatch();
    std::unique_ptr<SourceBatch> batch = BatchOfRows(std::exchange(rows_, {}), schema_, "", "");
    batch->end = [this](const absl::Status& outcome) {
      if (outcome.ok()) ++committed_;
      context_.wake();
    };
    return {std::move(batch), false, full};
  }

 private:
  template <typename Act>
  void Logged(Act act) const try {
    act();
  } catch (...) {
    context_.log(std::string(CurrentFailure("").message()));
  }

  void Tell(Task& spout, const Value& id, bool acked) const {
    const auto tell = [&] { spout.Tell(id, acked); };
    closing_ ? Logged(tell) : tell();
  }

  void OpenTasks() {
    for (const Component& component : components_) {
      for (size_t task = 0; task < component.tasks; ++task) {
        tasks_.push_back(std::make_unique<Task>(component, task, routes_, context_));
        tasks_.back()->Open();
      }
    }
    ticked_.assign(tasks_.size(), context_.now());
  }

  // Returns when the next is due.
  int64_t Tick(int64_t now) {
    int64_t next = INT64_MAX;
    for (size_t task = 0; task < tasks_.size(); ++task) {
      const auto& every = tasks_[task]->component().tick;
      if (!every) continue;
      if (const int64_t periods = (now - ticked_[task]) / every->count(); periods > 0) {
        ticked_[task] += periods * every->count();
        tasks_[task]->ReceiveTick(now);
      }
      next = std::min(next, ticked_[task] + every->count());
    }
    return next;
  }

  // Asks the spouts in turn, and returns whether they have filled the batch.
  bool PollSpouts(size_t max_rows) {
    std::vector<Task*> spouts;
    for (const auto& task : tasks_) {
      if (task->component().make_spout) spouts.push_back(task.get());
    }
    const Deadline end = Clock::now() + kLongestPoll;
    size_t emitted = 0;
    do {
      std::erase_if(spouts, [&](Task* spout) {
        const size_t tuples = spout->pending() < options_.max_pending ? spout->Poll() : 0;
        emitted += tuples;
        return tuples == 0;
      });
    } while (!spouts.empty() && emitted < max_rows && Clock::now() < end);
    return emitted >= max_rows;
  }

  // Runs every task that has tuples, all at once, and returns whether there was one.
  bool ExecuteBolts() {
    Task* own = nullptr;
    std::vector<std::future<void>> others;
    for (const auto& task : tasks_) {
      if (!task->busy()) continue;
      if (Task* const other = std::exchange(own, task.get())) {
        std::packaged_task<void()> execute([other] { other->ExecuteAll(); });
        others.push_back(execute.get_future());
        context_.engine.Offload(std::move(execute));
      }
    }
    if (own != nullptr) Logged([own] { own->ExecuteAll(); });
    for (std::future<void>& other : others) Logged([&other] { other.get(); });
    return own != nullptr;
  }

  // In the order of the tasks, so that what a bolt sees does not depend on which ran first.
  bool CarryOutActions() {
    const int64_t now = context_.now();
    bool any = false;
    for (size_t task = 0; task < tasks_.size(); ++task) {
      for (Action& action : tasks_[task]->TakeActions()) {
        any = true;
        action.kind == Action::Kind::kEmit ? Send(task, action, now) : Settle(action, now);
      }
    }
    return any;
  }

  void Send(size_t task, Action& action, int64_t now) {
    std::vector<TreeId>& trees = action.message->trees;
    if (!action.id.is_null()) trees = {trees_.Plant(task, action.id, now)};
    for (const auto& anchor : action.tuples) {
      trees.insert(trees.end(), anchor->message->trees.begin(), anchor->message->trees.end());
    }
    std::ranges::sort(trees);
    trees.erase(std::unique(trees.begin(), trees.end()), trees.end());
    for (const TreeId tree : trees) trees_.Grow(tree, action.receivers.size());
    if (!action.id.is_null()) trees_.Ack(trees[0]);
    for (const size_t receiver : action.receivers) tasks_[receiver]->Receive(action.message);
    if (const size_t route = action.message->route.number; exported_[route]) {
      Row& row = rows_.emplace_back(schema_.size());
      row[0] = route;
      std::ranges::copy(action.message->values, row.begin() + 1);
    }
  }

  void Settle(const Action& action, int64_t now) {
    Delivered& tuple = *action.tuples[0];
    if (std::exchange(tuple.settled, true)) return;
    for (const TreeId tree : tuple.message->trees) {
      action.kind == Action::Kind::kAck ? trees_.Ack(tree) : trees_.Fail(tree, now);
    }
  }

  const std::vector<Component> components_;
  const std::vector<Route> routes_;
  std::vector<bool> exported_;
  const Options options_;
  const SourceContext& context_;
  const Schema& schema_;
  std::vector<std::unique_ptr<Task>> tasks_;
  // For each task, when its last tick was due.
  std::vector<int64_t> ticked_;
  Trees trees_;
  std::vector<Row> rows_;
  bool behind_ = false;
  bool closing_ = false;
  // Batches commit in order, and none after one that is given up.
  std::atomic<uint64_t> committed_ = 0;
};

}  // namespace

Schema SchemaOf(const std::vector<Route>& routes) {
  Schema schema = {{"route", Type::kInt}};
  for (const Route& route : routes) {
    while (schema.size() <= route.fields.size()) schema.push_back({Cat("field ", schema.size())});
  }
  return schema;
}

std::unique_ptr<StreamSource> OpenCluster(Exports exports, const Options& options, const SourceContext& context,
                                          const Schema& schema) {
  return std::make_unique<Cluster>(std::move(exports), options, context, schema);
}

}  // namespace trident::storm
