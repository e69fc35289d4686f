// Plans a window step.
#include <numeric>

#include "trident/operators/operators.h"
#include "trident/text/message.h"
#include "trident/windows/window_plan.h"

namespace trident {
namespace {

using Time = WindowPlan::Time;
using std::chrono::milliseconds;

// Closing a window combines all of its panes.
constexpr int64_t kMostPanes = 100'000;
constexpr int64_t kLongest = int64_t{1} << 48;

int64_t LengthOf(const WindowOptions::Extent& extent) {
  const auto* const time = std::get_if<milliseconds>(&extent);
  const auto length = time != nullptr ? static_cast<uint64_t>(time->count()) : std::get<size_t>(extent);
  if (length == 0 || length > kLongest)
    throw Error(Cat("a window's `size`, `slide` and `gap` are from 1 to ", kLongest, ", in rows or milliseconds"));
  return static_cast<int64_t>(length);
}

void PlanExtent(const WindowOptions& options, WindowPlan& plan) {
  const bool slides = options.slide.index() != 0;
  if (options.gap.has_value() == (options.size.index() != 0)) throw Error("give either `size` or `gap`");
  if (slides && options.slide.index() != options.size.index()) {
    throw Error(options.gap ? "a session has no `slide`" : "`size` and `slide` are both durations, or both counts");
  }
  plan.time = std::holds_alternative<size_t>(options.size) ? Time::kCount
              : options.time.empty()                       ? Time::kArrival
                                                           : Time::kEvent;
  plan.sessions = options.gap.has_value();
  plan.size = LengthOf(options.gap ? *options.gap : options.size);
  plan.slide = slides ? LengthOf(options.slide) : plan.size;
  plan.pane = std::gcd(plan.size, plan.slide);
  plan.end_offset = plan.time == Time::kCount ? 0 : plan.size % plan.slide;
  if (plan.size / plan.pane > kMostPanes) {
    throw Error(Cat("`size` may be at most ", kMostPanes, " times the greatest divisor that it shares with `slide`"));
  }
}

void PlanLateness(const WindowOptions& options, bool endless, WindowPlan& plan) {
  if (plan.time == Time::kCount && !options.time.empty()) {
    throw Error("a `size` with no unit counts rows, which takes no `time`; a duration is written as 10s or 500ms");
  }
  if (plan.time != Time::kEvent && (options.lateness || options.idle)) throw Error("`lateness` and `idle` need `time`");
  if (plan.time != Time::kEvent || !endless) return;
  if (!options.lateness)
    throw Error("a stream on event time must state `lateness`: how long to wait for rows that are out of order");
  plan.lateness = std::clamp<int64_t>(options.lateness->count(), 0, kLongest);
  if (options.idle) plan.idle = std::clamp<int64_t>(options.idle->count(), 1, kLongest);
}

std::string Describe(const WindowPlan& plan) {
  const std::string_view unit = plan.time == Time::kCount ? " rows" : "ms";
  const std::string_view time = plan.time == Time::kEvent     ? " of event time"
                                : plan.time == Time::kArrival ? " of arrival time"
                                                              : "";
  if (plan.sessions) return Cat("sessions with a gap of ", plan.size, unit, time);
  return Cat("windows of ", plan.size, unit, time, plan.slide == plan.size ? "" : Cat(" every ", plan.slide, unit));
}

}  // namespace

Flow AddWindow(Graph& graph, const Flow& flow, Names keys, const WindowOptions& options,
               const std::vector<Aggregation>& aggregations) {
  StreamParts& stream = graph.stream();
  const auto plan = std::make_shared<WindowPlan>();
  PlanExtent(options, *plan);
  PlanLateness(options, stream.kind == StreamParts::Kind::kStream, *plan);
  if (aggregations.empty()) throw Error("a window needs an aggregate");
  plan->published = !options.state.empty();
  plan->key_types = graph.TypesOf(flow.Only(keys).ids);
  plan->members.key_types = {Type::kInt};

  std::string label = Describe(*plan) + " by " + Listed(keys) + " of";
  // Open panes depend on all of this, but not on the names of fields.
  std::string kind = Cat(Describe(*plan), " by ", Counted(keys.size(), "key"));
  for (const Type type : plan->key_types) kind += Cat(" ", TypeName(type));
  Fields out = Concat(Fields(keys.begin(), keys.end()), Fields{"window_start", "window_end"});
  bool holds_rows = false;
  for (const Aggregation& each : aggregations) {
    const std::vector<Type> inputs = graph.TypesOf(flow.Find(each.in));
    plan->members.members.push_back(
        {MadeCombinable(graph.Bind(each.aggregator, flow, each.in, each.out), inputs, holds_rows), inputs.size()});
    out = Concat(std::move(out), each.out);
    label += " " + each.aggregator.name;
    kind += ": " + each.aggregator.name;
    for (const Type type : inputs) kind += Cat(" ", TypeName(type));
  }
  plan->parts = holds_rows && plan->time != Time::kCount;

  const auto hidden = [&, number = stream.windows.size() + 1](std::string_view what, StateShape shape) {
    return PlanHiddenState(graph, Cat("(the ", what, " of window ", number, " of ", Quote(stream.name), ")"), shape,
                           what == "panes" ? kind : std::string(what));
  };
  plan->panes = hidden("panes", {keys.size() + 2, aggregations.size() + 2});
  plan->clock = hidden("clock", WindowClock::kShape);
  Flow timed = plan->time == Time::kEvent ? AddEventTime(graph, flow, options.time)
               : plan->time == Time::kArrival
                   ? AddArrivalTime(graph, flow, plan)
                   : AddRowNumber(graph, flow, flow.Only(keys), hidden("counts", {keys.size(), 1}));
  stream.windows[&options] = plan;
  if (plan->lateness) timed = AddLateFilter(graph, timed, plan, false);
  const Flow paned = AddPane(graph, timed, plan->pane);

  std::vector<BoundAggregation> partial;
  // Without a span, a pane's start stands for its least and its greatest time.
  if (plan->sessions || plan->lateness || plan->time == Time::kCount) {
    partial.push_back({"span", {timed.ids.back()}, Span()});
  }
  for (size_t i = 0; i < aggregations.size(); ++i) {
    partial.push_back(
        {aggregations[i].aggregator.name, paned.Find(aggregations[i].in), plan->members.members[i].aggregator});
    // It saves one value for a pane, however many rows it gives for a window.
    partial.back().aggregator.shape = Shape::kOneToOne;
  }
  const Flow grouped{paned.node, Concat(Fields(keys.begin(), keys.end()), Fields{"(pane)"}),
                     Concat(paned.Find(keys), {&paned.ids.back(), 1})};
  const Flow closed = AddClosing(graph, AddGrouping(graph, grouped, std::move(partial), true), std::move(label), plan);
  const Flow windows = Flow().With(closed.node, out, closed.ids);
  return plan->published ? AddPublishing(graph, windows, options.state, plan) : windows;
}

Flow AddLateRows(Graph& graph, const Flow& flow, const WindowOptions& options) {
  const std::shared_ptr<const WindowPlan> plan = graph.stream().windows.at(&options);
  if (plan->time != Time::kEvent) throw Error("only a window with `time` has late rows");
  Flow late = AddLateFilter(graph, AddEventTime(graph, flow, options.time), plan, true);
  late.ids.pop_back();
  return late;
}

}  // namespace trident
