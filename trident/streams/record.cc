#include "trident/streams/record.h"

#include "trident/state/trouble.h"
#include "trident/streams/counts.h"

namespace trident {
namespace {

constexpr int kFormat = 1;

Value ToValue(const StreamRecord::Intent& intent) {
  std::vector<Value> skips;
  for (const auto& [row, cause] : intent.skips) skips.insert(skips.end(), {row, Bytes{cause}});
  return Value::Map({{"range", intent.range ? Value(Bytes{*intent.range}) : Value()},
                     {"tick", intent.tick},
                     {"last", intent.last},
                     {"now", intent.now},
                     {"idle_since", intent.idle_since},
                     {"skips", Value::List(skips)}});
}

StreamRecord::Intent IntentOf(ValueView value) {
  StreamRecord::Intent intent{.tick = value.Find("tick").as_bool(),
                              .last = value.Find("last").as_bool(),
                              .now = value.Find("now").as_int(),
                              .idle_since = value.Find("idle_since").as_int()};
  if (const ValueView range = value.Find("range"); !range.is_null()) intent.range = range.text();
  for (auto skips = value.Find("skips").items(); !skips.empty(); skips = skips.subspan(2)) {
    intent.skips[skips[0].as_int()] = skips[1].text();
  }
  return intent;
}

}  // namespace

Value StreamRecord::ToValue() const {
  // Views, as this is made for every batch.
  std::vector<ValueView> saved;
  for (const auto& [name, bytes] : sinks) saved.insert(saved.end(), {name, Bytes{bytes}});
  const std::vector<ValueView> fed(targets.begin(), targets.end());
  const Value intended = intent ? trident::ToValue(*intent) : Value();
  std::vector<ValueView> items = {"format",      kFormat,
                                  "source_type", source_type,
                                  "source",      source,
                                  "position",    Bytes{position},
                                  "writer",      writer,
                                  "sinks",       ValueView::Map(saved),
                                  "targets",     ValueView::List(fed),
                                  "time",        time,
                                  "job",         job,
                                  "ended",       ended,
                                  "intent",      intended};
  for (const auto& [name, count] : kCounts) items.insert(items.end(), {name, counts.*count});
  return ValueView::Map(items);
}

StreamRecord StreamRecord::FromValue(ValueView value) {
  if (const ValueView format = value.Find("format"); format != kFormat) {
    throw OtherFormat("a stream's record", ToJson(format), std::to_string(kFormat));
  }
  StreamRecord record{.source_type = std::string(value.Find("source_type").text()),
                      .source = std::string(value.Find("source").text()),
                      .position = std::string(value.Find("position").text()),
                      .writer = std::string(value.Find("writer").text()),
                      .time = value.Find("time").as_int(),
                      .job = value.Find("job").as_bool(),
                      .ended = value.Find("ended").as_bool()};
  for (auto saved = value.Find("sinks").items(); !saved.empty(); saved = saved.subspan(2)) {
    record.sinks.emplace(saved[0].text(), saved[1].text());
  }
  for (const ValueView target : value.Find("targets").items()) record.targets.emplace_back(target.text());
  for (const auto& [name, count] : kCounts) record.counts.*count = value.Find(name).as_int();
  if (const ValueView intent = value.Find("intent"); !intent.is_null()) record.intent = IntentOf(intent);
  return record;
}

}  // namespace trident
