#include "trident/streams/stream_plan.h"

#include <algorithm>

#include "trident/state/store.h"
#include "trident/text/message.h"

namespace trident {
namespace {

constexpr std::chrono::hours kPushIdTime(24);

[[noreturn]] void Refuse(const std::string& why, std::string_view weaker) {
  throw Error(Cat(why, "; change that, or accept it with `guarantee: ", weaker, "`"));
}

void CheckDelivery(const StreamPlan& plan) {
  const std::string& source = plan.source.description;
  const Replays replays = plan.source.replays;
  if (plan.options.guarantee == Guarantee::kNone) return;
  if (replays == Replays::kNever) Refuse(source + " cannot give rows again, so a crash would lose some", "none");
  if (plan.options.guarantee == Guarantee::kAtLeastOnce) return;
  if (replays == Replays::kAtLeastOnce) Refuse(source + " may repeat rows", "at_least_once");
  for (const PlannedSink& sink : plan.sinks) {
    if (sink.spec.delivery == Delivery::kNonTransactional) {
      Refuse(sink.spec.description + " would get rows twice after a crash", "at_least_once");
    }
    if (sink.spec.delivery == Delivery::kTransactional && replays != Replays::kIdentical) {
      Refuse(Cat(sink.spec.description, " passes over a batch that it has had, but ", source,
                 " cannot give the same batch again"),
             "at_least_once");
    }
  }
}

// A position lasts as long as the states that it fed. If those differ, a restart leaves some too empty or too full.
Keeping KeepingOfPosition(const StreamPlan& plan, const StateCatalog& states) {
  const StateSpec* briefest = nullptr;
  const StateSpec* longest = nullptr;
  for (const size_t state : plan.targets) {
    const StateSpec& spec = states.specs()[state];
    if (briefest == nullptr || spec.keeping > briefest->keeping) briefest = &spec;
    if (longest == nullptr || spec.keeping < longest->keeping) longest = &spec;
  }
  if (briefest == nullptr || briefest->keeping == Keeping::kDurable) return Keeping::kDurable;
  const SinkSpec* const sink = LastingSinkOf(plan);
  const bool has_sink = sink != nullptr;
  if (!has_sink && longest->keeping == briefest->keeping) return briefest->keeping;
  if (!plan.source.rereads || plan.options.guarantee == Guarantee::kNone)
    return has_sink ? Keeping::kDurable : longest->keeping;
  if (plan.options.guarantee == Guarantee::kAtLeastOnce) return briefest->keeping;
  Refuse(Cat("the state ", Quote(briefest->name), " is not durable, so after a restart the source is read again and ",
             has_sink ? sink->description : "the state " + Quote(longest->name), " would get its rows twice"),
         "at_least_once");
}

bool IsResumable(const PlannedSink& sink) { return sink.spec.delivery == Delivery::kResumable; }

// A position is in the store of the states that it feeds. One that feeds none is in the topology's first shared store,
// so that servers do not each repeat the stream's work, unless its rows or its output are each server's own.
std::shared_ptr<const SharedStore> StoreOfPosition(const StreamPlan& plan, const StateCatalog& states) {
  if (!plan.targets.empty()) return states.specs()[*plan.targets.begin()].shared;
  if (plan.kind == StreamPlan::Kind::kTable) return nullptr;
  if (plan.kind == StreamPlan::Kind::kStream && std::ranges::any_of(plan.sinks, IsResumable)) return nullptr;
  // A step that commits nothing before its end can be run again from its start.
  if (plan.kind != StreamPlan::Kind::kStream && OwnOutputOf(plan) != nullptr && !plan.commits_outside) return nullptr;
  const auto found = std::ranges::find_if(states.specs(), [](const StateSpec& spec) { return spec.shared != nullptr; });
  return found != states.specs().end() ? found->shared : nullptr;
}

void CheckDivisible(const StreamPlan& plan) {
  const SinkSpec* own = OwnOutputOf(plan);
  if (own == nullptr) return;
  throw Error(Cat(own->description,
                  " cannot be written by several partitions at once; use another sink, or leave out the source's "
                  "`group`, so that one server at a time runs the stream"));
}

size_t RecordsIn(StateCatalog& states, const StateSpec& records) {
  const auto found = std::ranges::find_if(states.specs(), [&](const StateSpec& spec) {
    return spec.name == records.name && spec.keeping == records.keeping && spec.shared == records.shared;
  });
  return found != states.specs().end() ? found - states.specs().begin() : states.Add(records);
}

}  // namespace

const SinkSpec* OwnOutputOf(const StreamPlan& plan) {
  if (const auto sink = std::ranges::find_if(plan.sinks, IsResumable); sink != plan.sinks.end()) return &sink->spec;
  const std::optional<SinkSpec>& dead_letters = plan.options.on_error.dead_letters;
  return dead_letters && dead_letters->delivery == Delivery::kResumable ? &*dead_letters : nullptr;
}

const SinkSpec* LastingSinkOf(const StreamPlan& plan) {
  const auto lasts = [](const PlannedSink& sink) { return sink.spec.delivery != Delivery::kAtLeastOnce; };
  const auto sink = std::ranges::find_if(plan.sinks, lasts);
  return sink != plan.sinks.end() ? &sink->spec : nullptr;
}

void StreamPlan::Settle(StateCatalog& states) {
  if (options.max_rows == 0) throw Error("a batch has at least one row");
  if (kind != Kind::kStream && !source.finite)
    throw Error(Cat("the source must end, and ", source.description, " does not"));
  const auto is_table = [&](size_t state) { return states.specs()[state].keeping == Keeping::kOwn; };
  if (kind == Kind::kTable && !(sinks.empty() && std::ranges::all_of(targets, is_table))) {
    throw Error("its steps run again at each deploy, so they may write only look-up tables");
  }
  if (kind != Kind::kTable) CheckDelivery(*this);
  const Keeping keeping = kind == Kind::kTable ? Keeping::kOwn : KeepingOfPosition(*this, states);
  const auto outside = [](const SinkSpec& sink) {
    return sink.delivery == Delivery::kTransactional || sink.delivery == Delivery::kOpaque;
  };
  const std::optional<SinkSpec>& dead_letters = options.on_error.dead_letters;
  commits_outside =
      options.guarantee == Guarantee::kExactlyOnce &&
      (std::ranges::any_of(sinks, outside, &PlannedSink::spec) || (dead_letters && outside(*dead_letters)));
  const std::shared_ptr<const SharedStore> shared = StoreOfPosition(*this, states);
  records = RecordsIn(states, RecordsSpec(keeping, shared));
  if (pushed()) {
    push_ids = hidden.emplace_back(
        states.Add({Cat("(ids pushed to ", Quote(name), ")"), keeping, RecordsSpec(keeping).shape}, kPushIdTime));
  }
  for (const size_t state : hidden) {
    states.specs()[state].keeping = keeping;
    states.specs()[state].shared = shared;
  }
  if (shared == nullptr || kind != Kind::kStream) return;
  if (source.join) CheckDivisible(*this);
  if (std::ranges::any_of(sinks, IsResumable) || options.on_error.then == OnError::Then::kSkip ||
      (pushed() && commits_outside)) {
    own_records = RecordsIn(states, RecordsSpec(Keeping::kDurable));
  }
}

}  // namespace trident
