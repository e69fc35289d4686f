#include "trident/topology_file/step_shapes.h"

#include "trident/topology_file/connectors.h"
#include "trident/topology_file/functions.h"

namespace trident::yaml {
namespace {

Key In() { return {"in", shape::Names(), "The fields that are handed to the function"}; }
Key Out(bool required = false) { return {"out", shape::Names(), "Names for the new fields", required}; }
Key StateName() { return {"state", shape::Text(), "One of the file's `states`", kRequired}; }
Key Descending() { return {"descending", shape::Flag(), "Puts the greatest first"}; }
Shape Extent() { return shape::Either({shape::Duration(), shape::Count()}); }

}  // namespace

Shape EachShape() { return FunctionStep({In()}, {Out()}); }

Shape FilterShape() {
  return PredicateStep({In()}, {{"negate", shape::Flag(), "Keeps exactly the rows that would be dropped"}});
}

Shape AggregateShape() {
  const Shape one = AggregatorStep({In()}, {Out(kRequired)});
  return shape::Either({one, shape::ListOf(one)});
}

Shape FirstNShape() {
  return shape::Map({{"n", shape::Count(), "How many", kRequired},
                     {"by", shape::Names(), "The fields to order by [the order of arrival]"},
                     Descending()});
}

Shape SortShape() { return shape::Map({{"by", shape::Names(), "The fields to order by", kRequired}, Descending()}); }

Shape ReadShape() { return shape::Map({{"source", SourceShape(), "Where the rows come from", kRequired}}); }

Shape MergeShape() { return shape::Map({{"streams", shape::Names(), "The labels of the others", kRequired}, Out()}); }

Shape JoinShape() {
  return shape::Map({
      {"stream", shape::Text(), "The label of the other stream", kRequired},
      {"keys", shape::Names(), "The fields that must be equal", kRequired},
      {"other_keys", shape::Names(), "Their names in the other stream [the same]"},
      {"type", shape::Choice({"inner", "left", "right", "full"}), "Which rows are kept without a match [inner]"},
      Out(),
  });
}

Shape StateQueryShape() {
  return shape::Map({StateName(), {"in", shape::Names(), "The fields of the key"}, Out(kRequired)});
}

Shape StateScanShape() { return shape::Map({StateName(), Out(kRequired)}); }

Shape PersistentAggregateShape() { return AggregatorStep({StateName(), In()}, {Out(kRequired)}); }

Shape StateUpdateShape() {
  return UpdateStep({StateName(), {"key", shape::Names(), "The fields of the key"}, In()}, {Out()});
}

Shape StateClearShape() { return shape::Map({StateName()}); }

Shape WindowShape() {
  return shape::Map({
      {"size", Extent(), "A duration, or a number of rows"},
      {"slide", Extent(), "From the start of one window to that of the next [size]"},
      {"gap", shape::Duration(), "In place of `size`: the pause that ends a session"},
      {"time", shape::Text(), "The field with the event's time [the time of arrival]"},
      {"lateness", shape::Duration(), "How long to wait for late rows"},
      {"idle", shape::Duration(), "After this long without rows, time follows the clock"},
      {"aggregate", AggregateShape(), "What to compute for each window", kRequired},
      {"state", shape::Text(), "A state that keeps each group's latest window"},
      {"late", shape::Text(), "A label for the rows that came too late"},
  });
}

Shape CallShape() {
  return shape::Map({
      {"function", shape::Text(), "Its name", kRequired},
      In(),
      Out(),
      {"parse", shape::Choice({"text", "json"}), "With json, `out` names members of the reply [text]"},
      {"timeout", shape::Duration(), "The deadline of each call"},
      {"default", shape::Any(), "Stands in for a failure"},
  });
}

Shape PeekShape() { return shape::Either({shape::Map({{"label", shape::Text(), "Starts each line"}}), shape::Text()}); }

Shape SinkStepShape() {
  return shape::Named("sink_step", [] { return shape::Typed(SinkTypes() + Keys{StateSink()}); });
}

Shape ReplyShape() {
  return shape::All(
      {shape::Map({{"text", shape::Text(), "The reply is this field of the only row"},
                   {"json", shape::Choice({"object", "objects"}), "The only row, or all rows, with field names"}}),
       shape::OneKeyOf({"text", "json"})});
}

Key StateSink() {
  return shape::OfType("state", "Puts each row in a state",
                       {StateName(), {"keys", shape::Names(), "The fields of the key", kRequired}});
}

}  // namespace trident::yaml
