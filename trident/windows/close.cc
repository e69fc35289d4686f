// Moves a window's watermark on, gives out the windows that close, and stores the panes that stay open.
#include <algorithm>
#include <numeric>

#include "trident/execution/run_pool.h"
#include "trident/functions/constant.h"
#include "trident/state/trouble.h"
#include "trident/windows/combine.h"

namespace trident {
namespace {

using Time = WindowPlan::Time;

// A partition that is still caught up this many milliseconds after another had got to some time has nothing earlier.
constexpr int64_t kSettlingTime = 400;

// The fields of panes, with the start repeated if they have no least and greatest time.
template <typename T>
std::vector<T> WithSpan(std::span<const T> fields, const WindowPlan& plan) {
  std::vector<T> all(fields.begin(), fields.end());
  const size_t missing = plan.arity() + kPaneSaved + plan.members.members.size() - fields.size();
  all.insert(all.begin() + plan.arity(), missing, fields[plan.arity()]);
  return all;
}

class Closing final : public Sink, public Source {
 public:
  Closing(Run& run, std::span<const Type> in, const WindowPlan& plan)
      : run_(run),
        plan_(plan),
        collected_(run, in),
        reader_(run.budget(), run.options().collide_hashes),
        open_(WithSpan(in, plan), run.budget()),
        combiners_(run) {}

  void Consume(const Chunk& in, Lane& lane) override { collected_.Append(in, lane); }

  Work Finish(size_t round, Lane& lane) override {
    if (round == 0) return collected_.Join();
    if (!transaction().Lock(plan_.panes.state, nullptr, lane)) return {Progress::kWaiting};
    const Chunk collected = collected_.all();
    own_columns_ = WithSpan(collected.columns, plan_);
    const Chunk own{own_columns_, collected.rows, collected.lasting};
    WindowClock clock = WindowClock::Of(transaction().ReadNewest(plan_.clock.state), run_);
    const int64_t before = clock.watermark;
    part_ = plan_.parts ? ++clock.batches : 0;
    if (own.rows != 0 && run_.program().traits.uses_shared) MeetOthers(before, own.rows);
    if (plan_.time != Time::kCount) Advance(clock, own);
    if (batch().last || plan_.time == Time::kCount || clock.due <= clock.watermark) {
      Close(own, before, clock);
    } else {
      Store(own);
    }
    clock.Write(transaction().Write(plan_.clock.state, WindowClock::kShape), run_);
    Report(clock);
    return {};
  }

  size_t CountMorsels() override { return cuts_.empty() ? 0 : cuts_.size() - 1; }

  Chunk Read(size_t morsel, Lane& lane) override {
    return combiners_.Get(lane.index(), plan_, run_).Read(*panes_, cuts_[morsel], cuts_[morsel + 1]);
  }

  void Reset() override {
    panes_.reset();
    cuts_.clear();
    collected_.Reset();
  }

 private:
  Transaction& transaction() { return run_.transaction(); }
  StreamBatch& batch() const { return *run_.stream_batch(); }
  Layer& stored() { return transaction().Write(plan_.panes.state, *plan_.panes.shape); }

  // Another server or partition may have closed windows since the batch gave its rows their times.
  void MeetOthers(int64_t watermark, size_t rows) {
    const std::span<Column> times = std::span(own_columns_).subspan(plan_.arity());
    const std::span least(times[kPaneLeast].ints(), rows);
    if (plan_.time == Time::kArrival) {
      const int64_t start = RoundDown(watermark, plan_.pane);
      const int64_t time = plan_.sessions ? watermark : start;
      if (least[0] >= time) return;
      for (const PaneField field : {kPaneStart, kPaneLeast, kPaneGreatest}) {
        restamped_[field].assign(rows, field == kPaneStart ? start : time);
        times[field] = {Type::kInt, restamped_[field].data()};
      }
    } else if (plan_.lateness &&
               std::ranges::any_of(least, [&](int64_t time) { return plan_.IsLate(time, watermark); })) {
      throw Conflict("a window closed while the batch was under way");
    }
  }

  // The time that every partition has got to. `own` is the greatest of the batch.
  int64_t Slowest(WindowClock& clock, int64_t own) const {
    // An earlier version's topic may have had more.
    clock.marks.resize(batch().partitions == 1 ? 0 : batch().partitions);
    if (clock.marks.empty()) return clock.newest;
    WindowClock::Mark& mark = clock.marks[batch().partition];
    mark.time = std::max(mark.time, own);
    if (batch().now >= mark.noted + kSettlingTime) {
      mark = {batch().caught_up ? std::max(mark.time, mark.newest) : mark.time, clock.newest, run_.host().now()};
    }
    return std::ranges::min(clock.marks, {}, &WindowClock::Mark::time).time;
  }

  void Advance(WindowClock& clock, const Chunk& own) const {
    const Chunk times = own.Fields(plan_.arity());
    int64_t earliest = kAfterAll;
    int64_t latest = kBeforeAll;
    for (size_t row = 0; row < own.rows; ++row) {
      latest = std::max(latest, times[kPaneGreatest].ints()[row]);
      earliest = std::min(earliest, times[plan_.sessions ? kPaneGreatest : kPaneStart].ints()[row]);
    }
    clock.newest = std::max(clock.newest, latest);
    clock.idle_since = std::max(clock.idle_since, batch().idle_since);
    if (own.rows != 0) {
      clock.due = std::min(
          clock.due, plan_.sessions ? earliest + plan_.pane : plan_.FirstEnd(std::max(earliest, clock.watermark)));
    }
    if (plan_.time == Time::kArrival) {
      clock.watermark = std::max(clock.watermark, batch().now);
    } else if (const int64_t slowest = Slowest(clock, latest); plan_.lateness && slowest != kBeforeAll) {
      const int64_t quiet = batch().now - clock.idle_since;
      const bool idle = slowest == clock.newest && quiet >= plan_.idle.value_or(kNever);
      clock.watermark = std::max(clock.watermark, slowest - *plan_.lateness + (idle ? quiet : 0));
    }
  }

  void Report(const WindowClock& clock) const {
    if (plan_.time == Time::kCount || clock.watermark == kBeforeAll) return;
    batch().watermark = std::min(batch().watermark.value_or(kNever), clock.watermark);
    if (clock.due == kAfterAll) return;
    if (plan_.time == Time::kArrival) {
      batch().wake_at = std::min(batch().wake_at, clock.due);
    } else if (plan_.idle && plan_.lateness) {
      batch().wake_at = std::min(batch().wake_at,
                                 clock.idle_since + std::max(*plan_.idle, clock.due - clock.newest + *plan_.lateness));
    }
  }

  void Close(const Chunk& own, int64_t before, WindowClock& clock) {
    const bool counted = plan_.time == Time::kCount;
    const StateView& state = transaction().ReadNewest(plan_.panes.state);
    Panes& panes = panes_.emplace(plan_, run_, own);
    if (counted && !batch().last) {
      panes.AddFilled(state);
    } else {
      panes.AddAll(state);
    }
    panes.Arrange(before, batch().last ? kAfterAll : clock.watermark);

    // A morsel makes about as many windows as it has panes, times the windows that a pane is in.
    const size_t most =
        std::max<size_t>(run_.options().morsel_rows / std::max<int64_t>(plan_.size / plan_.slide, 1), 1);
    cuts_ = {0};
    for (size_t group = 1; group <= panes.groups(); ++group) {
      if (group == panes.groups() || panes.Of(cuts_.back(), group).size() >= most) cuts_.push_back(group);
    }
    clock.due = kAfterAll;
    if (!batch().last) return Sweep(own, clock);
    if (panes.stored_keys().rows != 0) transaction().Clear(plan_.panes.state);
    // If the input grows again, the windows that this has closed stay closed.
    if (!counted && clock.newest != kBeforeAll) {
      clock.watermark = std::max(clock.watermark, plan_.sessions ? clock.newest : plan_.LastEnd(clock.newest));
    }
  }

  // Deletes the stored panes that are spent, and stores the batch's own that are not.
  void Sweep(const Chunk& own, WindowClock& clock) {
    Picked spent(std::vector(plan_.panes.shape->key_fields, Type::kAny), run_.budget());
    open_.ids.clear();
    for (size_t group = 0; group < panes_->groups(); ++group) {
      const std::span<const Panes::Pane> panes = panes_->Of(group, group + 1);
      const size_t count = panes_->CountSpent(group, clock.due);
      for (size_t i = 0; i < panes.size(); ++i) {
        if (i < count && panes_->stored(panes[i])) spent.ids.push_back(panes[i].row - own.rows);
        if (i >= count && !panes_->stored(panes[i])) open_.ids.push_back(panes[i].row);
      }
    }
    // The next window may be the one that a group leaves empty.
    if (plan_.published && !plan_.sessions && panes_->groups() != 0)
      clock.due = std::min(clock.due, plan_.FirstEnd(clock.watermark));
    ForEachSlice(run_, spent.From(panes_->stored_keys()), [&](const Chunk& keys, size_t /*first*/) {
      ids_.resize(keys.rows);
      stored().Insert(keys, reader_.scratch(), ids_.data());
    });
    Store(open_.From(own));
  }

  // Folds panes of the batch, which are distinct, into those that are stored.
  void Store(const Chunk& own) {
    ForEachSlice(run_, own, [&](const Chunk& rows, size_t /*first*/) {
      ColumnBuilder part(Type::kInt, run_.budget());
      Fill(part, rows.rows, part_);
      const auto key_columns =
          Concat(std::vector(rows.columns.begin(), rows.columns.begin() + plan_.arity() + 1), std::array{part.view()});
      const Chunk keys{key_columns, rows.rows};
      Arena arena(run_.budget());
      const std::span<const Entry> entries = reader_.Find(transaction().ReadNewest(plan_.panes.state), keys, 0, arena);
      const Chunk values = rows.Fields(plan_.arity() + kPaneLeast);
      std::vector<std::unique_ptr<Output>> saved(plan_.members.members.size());
      for (size_t member = 0; member < saved.size(); ++member) saved[member] = Fold(member, entries, values, arena);

      ids_.resize(rows.rows);
      Layer& layer = stored();
      layer.Insert(keys, reader_.scratch(), ids_.data());
      for (size_t row = 0; row < rows.rows; ++row) {
        layer.Set(ids_[row], [&](size_t field) -> ValueView {
          if (field >= 2) return (*saved[field - 2])[0].view()[row];
          const int64_t time = values[field].ints()[row];
          const int64_t old = entries[row].present() ? entries[row].value(field).as_int() : time;
          return field == 0 ? std::min(old, time) : std::max(old, time);
        });
      }
    });
  }

  std::unique_ptr<Output> Fold(size_t member, std::span<const Entry> entries, const Chunk& values, Arena& arena) {
    const std::unique_ptr<Accumulator> accumulator = plan_.members.members[member].aggregator.make(run_);
    accumulator->Resize(values.rows);
    ids_.resize(values.rows);
    std::iota(ids_.begin(), ids_.end(), 0);
    for (const uint32_t row : ids_) {
      if (entries[row].present()) accumulator->Load(row, entries[row].value(2 + member), arena);
      accumulator->Load(row, values[2 + member][row], arena);
    }
    const std::vector<Type> types = GroupReader::ResultTypes(plan_.members, true);
    std::unique_ptr<Output> saved = run_.NewOutput(std::span(types).subspan(1 + member, 1));
    accumulator->Save(ids_, *saved);
    return saved;
  }

  Run& run_;
  const WindowPlan& plan_;
  Collector collected_;
  std::vector<Column> own_columns_;
  std::array<std::vector<int64_t>, kPaneSaved> restamped_;
  int64_t part_ = 0;
  StateReader reader_;
  std::vector<uint32_t> ids_;
  Picked open_;
  std::optional<Panes> panes_;
  std::vector<size_t> cuts_;  // The first group of each morsel.
  PerLane<WindowCombiner> combiners_;
};

}  // namespace

Flow AddClosing(Graph& graph, const Flow& panes, std::string label, const std::shared_ptr<const WindowPlan>& plan) {
  const std::vector<Type> results = GroupReader::ResultTypes(plan->members, false);
  return graph.AddBreaker(
      {.label = std::move(label), .inputs = {{panes.node, panes.ids}}},
      Concat(Concat(plan->key_types, std::array{Type::kInt, Type::kInt}), std::span(results).subspan(1)),
      [plan](Run& run, std::span<const Type> in) { return std::make_unique<Closing>(run, in, *plan); });
}

}  // namespace trident
