// Gives each row its time and its pane.
#include "trident/functions/times.h"

#include <cmath>

#include "absl/strings/numbers.h"
#include "trident/functions/constant.h"
#include "trident/text/message.h"
#include "trident/windows/window_plan.h"

namespace trident {
namespace {

// The years 0 to 9999. One time in micro- or nanoseconds would close every window for good.
constexpr int64_t kEarliest = -62'167'219'200'000;
constexpr int64_t kLatest = 253'402'300'799'999;

[[noreturn]] void RefuseTime(ValueView value) {
  throw Error(
      Cat(Describe(value), " is not a time: give epoch milliseconds or ISO 8601, or drop the row with a filter"));
}

[[gnu::noinline]] int64_t ParseTime(ValueView value) {
  std::optional<int64_t> time;
  if (value.type() == Type::kInt) {
    time = value.as_int();
  } else if (value.type() == Type::kDouble && std::abs(value.as_double()) <= kLatest) {
    time = static_cast<int64_t>(std::floor(value.as_double()));
  } else if (int64_t number = 0; value.has_text()) {
    time = absl::SimpleAtoi({value.text().data(), value.text().size()}, &number) ? number : ReadIsoTime(value);
  }
  if (!time || *time < kEarliest || *time > kLatest) [[unlikely]]
    RefuseTime(value);
  return *time;
}

int64_t TimeOf(ValueView value) {
  const bool plain = value.type() == Type::kInt && value.as_int() >= kEarliest && value.as_int() <= kLatest;
  return plain ? value.as_int() : ParseTime(value);
}

template <typename Step>
class KernelOf final : public Kernel {
 public:
  KernelOf(Run& run, const Step& step) : run_(run), step_(step) {}

  Progress Process(const Chunk& in, Output& out) override {
    step_(run_, in, out);
    return Progress::kDone;
  }

 private:
  Run& run_;
  const Step& step_;
};

// `step(run, in, out)` makes an int column, or filters.
template <typename Step>
Flow AddStep(Graph& graph, Flow flow, std::string label, ColumnIds args, Shape shape, Step step) {
  const auto make = [step = std::move(step)](Lane& lane) { return std::make_unique<KernelOf<Step>>(lane.run(), step); };
  flow.node = graph.AddKernel(std::move(label), flow.node, std::move(args),
                              {std::vector(shape == Shape::kFilter ? 0 : 1, Type::kInt), shape, make});
  flow.ids = Concat(std::move(flow.ids), graph.node(flow.node).made);
  return flow;
}

// Numbers each group's rows from 0, across batches.
class Numbering final : public StateWrite {
 public:
  Numbering(Run& run, std::span<const Type> in, const WriteTarget& target)
      : StateWrite(run, in, target), numbers_(run.budget()) {}

  void Reset() override {
    StateWrite::Reset();
    numbers_.clear();
  }

 private:
  void Write(Lane& /*lane*/) override {
    Layer& counts = layer();
    ForEachSlice(run_, rows(), [&](const Chunk& in, size_t /*first*/) {
      for (const uint32_t id : Open(in.Fields(0, target_.shape->key_fields))) {
        numbers_.push_back(counts.at(id).value(0).as_int());
        counts.Set(id, [this](size_t /*field*/) { return numbers_.back() + 1; });
      }
    });
  }

  Chunk Results() override {
    const Chunk carried = rows().Fields(target_.shape->key_fields);
    columns_ = Concat(std::vector{Column{Type::kInt, numbers_.data()}}, carried.columns);
    return {columns_, numbers_.size(), true};
  }

  Buffer<int64_t> numbers_;
  std::vector<Column> columns_;
};

int64_t WatermarkOf(const WindowPlan& plan, Run& run) {
  return WindowClock::Of(run.transaction().Read(plan.clock.state), run).watermark;
}

}  // namespace

WindowClock WindowClock::Of(const StateView& state, Run& run) {
  Arena arena(run.budget());
  const Entry entry = StateReader(run.budget(), run.options().collide_hashes).Find(state, {{}, 1}, 0, arena)[0];
  if (!entry.present()) return {};
  const auto number = [&](size_t field) { return entry.value(field).as_int(); };
  WindowClock clock{number(0), number(1), number(2), number(3), number(4)};
  for (auto marks = entry.value(5).items(); !marks.empty(); marks = marks.subspan(3)) {
    clock.marks.push_back({marks[0].as_int(), marks[1].as_int(), marks[2].as_int()});
  }
  return clock;
}

void WindowClock::Write(Layer& layer, Run& run) const {
  Keys scratch(run.budget(), run.options().collide_hashes);
  uint32_t id = 0;
  layer.Insert({{}, 1}, scratch, &id);
  std::vector<ValueView> numbers;
  for (const Mark& mark : marks) numbers.insert(numbers.end(), {mark.time, mark.newest, mark.noted});
  const std::array<ValueView, kShape.value_fields> fields = {watermark,  newest,  due,
                                                             idle_since, batches, ValueView::List(numbers)};
  layer.Set(id, [&](size_t field) { return fields[field]; });
}

Flow AddEventTime(Graph& graph, const Flow& flow, const std::string& field) {
  return AddStep(graph, flow, Cat("time of [", field, "]"), {flow.Find(field)}, Shape::kOneToOne,
                 [](Run& /*run*/, const Chunk& in, Output& out) {
                   auto* const times = out[0].Extend<int64_t>(in.rows);
                   in[0].Visit([&](auto values) {
                     for (size_t row = 0; row < in.rows; ++row) times[row] = TimeOf(values[row]);
                   });
                 });
}

Flow AddArrivalTime(Graph& graph, const Flow& flow, const std::shared_ptr<const WindowPlan>& plan) {
  return AddStep(graph, flow, "time of arrival", {}, Shape::kOneToOne, [plan](Run& run, const Chunk& in, Output& out) {
    // The clock may have been set back.
    Fill(out[0], in.rows, std::max(run.stream_batch()->now, WatermarkOf(*plan, run)));
  });
}

Flow AddRowNumber(Graph& graph, const Flow& flow, const Flow& keys, const WriteTarget& counts) {
  Flow numbered = graph.AddBreaker(
      {.label = "number the rows of each " + Listed(keys.names), .inputs = {{flow.node, keys.ids, flow.ids}}},
      std::array{Type::kInt},
      [counts](Run& run, std::span<const Type> in) { return std::make_unique<Numbering>(run, in, counts); });
  std::ranges::rotate(numbered.ids, numbered.ids.begin() + 1);
  numbered.names = flow.names;
  return numbered;
}

Flow AddPane(Graph& graph, const Flow& timed, int64_t pane) {
  return AddStep(graph, timed, Cat("pane of ", pane), {timed.ids.back()}, Shape::kOneToOne,
                 [pane](Run& /*run*/, const Chunk& in, Output& out) {
                   auto* const panes = out[0].Extend<int64_t>(in.rows);
                   // Neighbours mostly share a pane, which saves the division.
                   int64_t start = RoundDown(kBeforeAll, pane);
                   for (size_t row = 0; row < in.rows; ++row) {
                     const int64_t time = in[0].ints()[row];
                     if (time < start || time >= start + pane) start = RoundDown(time, pane);
                     panes[row] = start;
                   }
                 });
}

Flow AddLateFilter(Graph& graph, Flow timed, const std::shared_ptr<const WindowPlan>& plan, bool keep_late) {
  const ColumnId time = timed.ids.back();
  return AddStep(graph, std::move(timed), keep_late ? "keep late rows" : "drop late rows", {time}, Shape::kFilter,
                 [plan, keep_late](Run& run, const Chunk& in, Output& out) {
                   const int64_t watermark = WatermarkOf(*plan, run);
                   for (uint32_t row = 0; row < in.rows; ++row) {
                     const int64_t when = in[0].ints()[row];
                     if ((when < watermark && plan->IsLate(when, watermark)) == keep_late) out.origins().push_back(row);
                   }
                   if (!keep_late) run.stream_batch()->late += in.rows - out.origins().size();
                 });
}

}  // namespace trident
