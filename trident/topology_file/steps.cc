#include "trident/topology_file/steps.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "trident/text/message.h"
#include "trident/topology_file/functions.h"
#include "trident/topology_file/step_shapes.h"

namespace trident::yaml {
namespace {

// Where a list of steps has got to.
struct Cursor {
  // The stream for an aggregate, which uses up the grouping.
  GroupedStream Grouped() { return {stream, std::exchange(group, std::nullopt).value_or(Fields())}; }

  const Stream& Labelled(const Setting& label) const {
    if (!labels.contains(label.Text())) {
      const auto names = std::views::keys(labels);
      label.OneOf("label", {names.begin(), names.end()});
    }
    return labels.at(label.Text());
  }

  Stream Label(const Setting& label, const Stream& rows) {
    if (!labels.emplace(label.Text(), rows).second)
      label.node().Fail(Cat("the label ", Quote(label.Text()), " is taken"));
    group_at[label.Text()] = group;
    return rows;
  }

  // Goes back to a label, and to the grouping that was open there.
  Stream From(const Setting& label) {
    const Stream& rows = Labelled(label);
    group = group_at.at(label.Text());
    return rows;
  }

  State Written(const Settings& step) { return {*states_written.insert(step.Get("state").Text()).first}; }

  Stream stream;
  const StepsContext& context;
  std::optional<Fields> group;
  std::map<std::string, Stream> labels;
  std::map<std::string, std::optional<Fields>> group_at;
  std::set<std::string> states_written;
  bool replied = false;
};

Order OrderOf(const Settings& step) { return step.Flag("descending") ? Order::kDescending : Order::kAscending; }

Stream ReadEach(Cursor& at, const Setting& body) {
  const Settings step(body);
  return (at.stream.*(body.name() == "each" ? &Stream::Each : &Stream::Map))(step.Names("in"), ReadFunction(step),
                                                                             step.Names("out"));
}

Stream ReadFilter(Cursor& at, const Setting& body) {
  const Settings step(body);
  const Predicate predicate = ReadPredicate(step);
  return at.stream.Filter(step.Names("in"), step.Flag("negate") ? Negate(predicate) : predicate);
}

Stream ReadGroupBy(Cursor& at, const Setting& body) {
  at.group = body.Names();
  return at.stream.GroupBy(body.Names()).ToStream();
}

std::vector<Aggregation> ReadAggregations(const Setting& body) {
  std::vector<Aggregation> aggregations;
  for (const Setting& part : body.node().kind == Node::Kind::kList ? body.Items() : std::vector{body}) {
    const Settings step(part);
    aggregations.push_back({step.Names("in"), ReadAggregator(step), step.Get("out").Names()});
  }
  return aggregations;
}

Stream ReadAggregate(Cursor& at, const Setting& body) { return at.Grouped().ChainedAggregate(ReadAggregations(body)); }

WindowOptions::Extent ExtentOf(const std::optional<Setting>& extent) {
  if (!extent) return {};
  if (extent->Text().find_first_not_of("0123456789") == std::string::npos) return extent->Count();
  return extent->Milliseconds();
}

Stream ReadWindow(Cursor& at, const Setting& body) {
  const Settings step(body);
  WindowOptions options{.size = ExtentOf(step.Find("size")), .slide = ExtentOf(step.Find("slide"))};
  if (const auto gap = step.Find("gap")) options.gap = gap->Milliseconds();
  if (const auto time = step.Find("time")) options.time = time->Text();
  if (const auto lateness = step.Find("lateness")) options.lateness = lateness->Milliseconds();
  if (const auto idle = step.Find("idle")) options.idle = idle->Milliseconds();
  if (step.Find("state")) options.state = at.Written(step).name;
  const WindowedStream windows = at.Grouped().Window(std::move(options), ReadAggregations(step.Get("aggregate")));
  if (const auto late = step.Find("late")) at.Label(*late, windows.Late());
  return static_cast<const Stream&>(windows);
}

Stream ReadFirstN(Cursor& at, const Setting& body) {
  const Settings step(body);
  if (step.Flag("descending") && step.Names("by").empty()) step.Fail("`descending` needs `by`");
  return at.stream.FirstN(step.Get("n").Count(), step.Names("by"), OrderOf(step));
}

Stream ReadSort(Cursor& at, const Setting& body) {
  const Settings step(body);
  return at.stream.Sort(step.Get("by").Names(), OrderOf(step));
}

Stream ReadRead(Cursor& at, const Setting& body) {
  return at.stream.Read(ReadSource(Settings(body).Get("source"), at.context.file));
}

Stream ReadMerge(Cursor& at, const Setting& body) {
  const Settings step(body);
  const Setting labels = step.Get("streams");
  std::vector<Stream> others;
  for (const Setting& label : labels.node().kind == Node::Kind::kList ? labels.Items() : std::vector{labels}) {
    others.push_back(at.Labelled(label));
  }
  return at.stream.Merge(others, step.Names("out"));
}

Stream ReadJoin(Cursor& at, const Setting& body) {
  const Settings step(body);
  JoinOptions options{.other_keys = step.Names("other_keys"), .out = step.Names("out")};
  if (const auto type = step.Find("type")) options.type = static_cast<JoinType>(type->OneOf("join"));
  return at.stream.Join(at.Labelled(step.Get("stream")), step.Get("keys").Names(), options);
}

Stream ReadStateQuery(Cursor& at, const Setting& body) {
  const Settings step(body);
  return at.Grouped().StateQuery(State{step.Get("state").Text()}, step.Names("in"), step.Get("out").Names());
}

Stream ReadStateScan(Cursor& at, const Setting& body) {
  const Settings step(body);
  return at.stream.StateScan({step.Get("state").Text()}, step.Get("out").Names());
}

Stream ReadPersistentAggregate(Cursor& at, const Setting& body) {
  const Settings step(body);
  return at.Grouped().PersistentAggregate(at.Written(step), step.Names("in"), ReadAggregator(step),
                                          step.Get("out").Names());
}

Stream ReadStateUpdate(Cursor& at, const Setting& body) {
  const Settings step(body);
  return at.stream.StateUpdate(at.Written(step), step.Names("key"), step.Names("in"), ReadUpdate(step),
                               step.Names("out"));
}

Stream ReadSinkStep(Cursor& at, const Setting& body) {
  if (at.context.is_function) {
    body.node().Fail("only a stream has sinks; a function writes with `state_update` or `persistent_aggregate`");
  }
  if (const auto type = body.Peek("type"); !type || type->Text() != "state")
    return at.stream.Sink(ReadSink(body, at.context.file));
  const Settings step(body.As(StateSink().shape));
  return at.stream.StatePut(at.Written(step), step.Get("keys").Names());
}

Stream ReadCall(Cursor& at, const Setting& body) {
  const Settings step(body);
  CallOptions options;
  if (const auto parse = step.Find("parse")) options.parse_json = parse->OneOf("way to parse") == 1;
  if (const auto timeout = step.Find("timeout")) options.timeout = timeout->Duration();
  if (const auto fallback = step.Find("default")) options.fallback = fallback->node().ToValue();
  return at.stream.Call(step.Get("function").Text(), step.Names("in"), step.Names("out"), options);
}

Stream ReadPeek(Cursor& at, const Setting& body) {
  if (body.node().kind == Node::Kind::kScalar) return at.stream.Peek(body.Text());
  const auto label = Settings(body).Find("label");
  return at.stream.Peek(label ? label->Text() : "");
}

Stream ReadReply(Cursor& at, const Setting& body) {
  const Settings step(body);
  const std::optional<Setting> text = step.Find("text");
  if (text.has_value() == step.Find("json").has_value()) step.Fail("give either `text` or `json`");
  if (text) {
    at.stream.ReplyText(text->Text());
  } else if (step.Get("json").OneOf("JSON reply") == 0) {
    at.stream.ReplyObject();
  } else {
    at.stream.ReplyObjects();
  }
  at.replied = true;
  return at.stream;
}

struct StepKind {
  Key key;
  Stream (*read)(Cursor& at, const Setting& body);
  // Whether it may stand between a `group_by` and the step that is grouped, or be that step.
  bool follows_group_by = false;
};

const std::vector<StepKind>& StepKinds() {
  static const auto* const kinds = new std::vector<StepKind>{
      {{"each", EachShape(), "Adds fields, with a row for each emit"}, ReadEach, true},
      {{"map", EachShape(), "As `each`, but drops the old fields"}, ReadEach, true},
      {{"filter", FilterShape(), "Keeps some rows"}, ReadFilter, true},
      {{"project", shape::Names(), "Keeps these fields"},
       [](Cursor& at, const Setting& body) { return at.stream.Project(body.Names()); },
       true},
      {{"group_by", shape::Names(), "Groups the next `aggregate`, `persistent_aggregate` or `window`"}, ReadGroupBy},
      {{"aggregate", AggregateShape(), "Gives a row for each group"}, ReadAggregate, true},
      {{"min_by", shape::Text(), "Keeps the row in which this field is least"},
       [](Cursor& at, const Setting& body) { return at.stream.MinBy(body.Text()); }},
      {{"max_by", shape::Text(), "Keeps the row in which this field is greatest"},
       [](Cursor& at, const Setting& body) { return at.stream.MaxBy(body.Text()); }},
      {{"first_n", FirstNShape(), "Keeps the first rows"}, ReadFirstN},
      {{"sort", SortShape(), "Sorts the rows, with nulls last"}, ReadSort},
      {{"distinct", shape::Names(), "Gives each combination of these fields once"},
       [](Cursor& at, const Setting& body) { return at.stream.Distinct(body.Names()); }},
      {{"as", shape::Text(), "Labels the stream here"},
       [](Cursor& at, const Setting& body) { return at.Label(body, at.stream); },
       true},
      {{"read", ReadShape(), "Starts a branch from a finite source"}, ReadRead},
      {{"from", shape::Text(), "Goes on from a label"}, [](Cursor& at, const Setting& body) { return at.From(body); }},
      {{"merge", MergeShape(), "Adds the rows of other streams"}, ReadMerge},
      {{"join", JoinShape(), "Joins another stream by keys"}, ReadJoin},
      {{"state_query", StateQueryShape(), "Looks up a key in a state"}, ReadStateQuery, true},
      {{"state_scan", StateScanShape(), "Gives a row for each entry of a state"}, ReadStateScan},
      {{"persistent_aggregate", PersistentAggregateShape(), "Folds the rows into a state"},
       ReadPersistentAggregate,
       true},
      {{"state_update", StateUpdateShape(), "Reads and writes one key as one act"}, ReadStateUpdate},
      {{"state_clear", StateClearShape(), "Empties a state if any row arrives"},
       [](Cursor& at, const Setting& body) { return at.stream.StateClear(at.Written(Settings(body))); }},
      {{"window", WindowShape(), "Aggregates over spans of time, or counts of rows"}, ReadWindow, true},
      {{"call", CallShape(), "Calls another function for each row"}, ReadCall, true},
      {{"peek", PeekShape(), "Logs the rows"}, ReadPeek, true},
      {{"sink", SinkStepShape(), "Writes the rows of a stream or a job"}, ReadSinkStep},
      {{"reply", ReplyShape(), "Says how the rows become the reply"}, ReadReply},
  };
  return *kinds;
}

constexpr std::string_view kUnusedGroup =
    "`group_by` groups only an `aggregate`, a `persistent_aggregate` or a `window`, and none follows it";

}  // namespace

Shape StepsShape() {
  return shape::ListOf(shape::Named("step", [] {
    const Keys steps = KeysOf(StepKinds());
    return shape::All({shape::Map(steps), shape::OneKeyOf(NamesOf(steps))});
  }));
}

StepsRead ReadSteps(const Setting& steps, const Stream& start, const StepsContext& context) {
  Cursor at{start, context};
  std::string where = context.title;
  int line = steps.node().line;
  try {
    size_t number = 0;
    for (const Setting& step : steps.Items()) {
      where = Cat(context.title, ", step ", ++number);
      const Node& node = step.node();
      if (node.kind != Node::Kind::kMap || node.items.size() != 2) {
        node.Fail("a step is a map with one key, such as `each`; its settings go inside that key");
      }
      const StepKind& kind = Choose(Setting(*node.items[0], "step"), "step", StepKinds());
      where += Cat(" (", kind.key.name, ")");
      line = node.line;
      if (at.group && !kind.follows_group_by) node.Fail(Cat(kUnusedGroup, " before this step"));
      context.topology.SetOrigin(Cat(context.file.options().path, ":", line), number);
      at.stream = kind.read(at, Setting(*node.items[1], kind.key.name, kind.key.shape));
    }
    if (at.group) throw FileError(line, std::string(kUnusedGroup));
  } catch (const FileError& error) {
    throw FileError(error.line(), Cat(where, ": ", error.what()));
  } catch (const Error& error) {
    throw FileError(line, Cat(where, ": ", error.what()));
  }
  if (context.is_function && !at.replied) {
    context.topology.SetOrigin(Cat(context.file.options().path, ":", line), steps.node().items.size() + 1);
    at.stream.ReplyRows();
  }
  return {at.stream, std::move(at.states_written)};
}

}  // namespace trident::yaml
