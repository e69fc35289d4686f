// Storm's LinearDRPCTopologyBuilder: a function as a chain of bolts.
#pragma once

#include <cstddef>
#include <list>
#include <string>
#include <utility>
#include <variant>

#include "trident/aggregator.h"
#include "trident/topology.h"

namespace trident {
namespace internal {

template <typename Bolt>
concept BatchBolt = requires { &Bolt::FinishBatch; };

// These derive from the bolt, so that they have its hooks.
template <typename Bolt, typename Execute>
struct BasicBoltFunction {
  static_assert(sizeof(Bolt) == 0, "threads share a basic bolt, so Execute must be const; or give it a FinishBatch");
};

template <typename Bolt, typename Owner, typename Result, typename... Ts, bool kNoexcept>
struct BasicBoltFunction<Bolt, Result (Owner::*)(Ts...) const noexcept(kNoexcept)> : Bolt {
  Result operator()(Ts... values) const { return this->Execute(std::forward<Ts>(values)...); }
};

template <typename Bolt>
struct BatchBoltCopier : Bolt {
  Bolt operator()() const { return *this; }
};

template <typename Bolt, typename Owner, typename... Ts>
auto BatchBoltStep(void (Owner::* /*execute*/)(Ts...)) {
  static_assert(!(kIsEmitter<std::decay_t<Ts>> || ...), "a batch bolt emits only from FinishBatch");
  return [](Bolt& copy, Ts... values) { copy.Execute(std::forward<Ts>(values)...); };
}

// Only for their types.
template <typename Owner, typename Out>
Out& EmitterOf(void (Owner::*)(Out&));
template <typename Owner, typename Out>
Out& EmitterOf(void (Owner::*)(Out&) const);

}  // namespace internal

// The first bolt gets the field `args`, and each other the fields of the one before. No row carries a request id. The
// last bolt has one field, and its one row is the reply: no row, or two, fail the call at once.
//
// A basic bolt is a class with a const Execute, whose parameters and result are as in function.h, or any Function. A
// batch bolt has `void Execute(fields...)` and `void FinishBatch(Emitter<...>&)`. Each call has its own copy of it,
// which sees all of the call's rows in order, and finishes even if there were none. Both may have Prepare and Cleanup,
// which run once for the topology.
class LinearDrpcTopologyBuilder {
 public:
  // The engine divides the work by itself, and the result is what one task would give. So groupings and parallelism
  // change nothing, but that the fields must exist.
  class Declarer {
   public:
    Declarer(std::variant<Function, Aggregator> bolt, Fields out) : bolt_(std::move(bolt)), out_(std::move(out)) {}

    Declarer& FieldsGrouping(Fields fields);
    Declarer& PartialKeyGrouping(Fields fields) { return FieldsGrouping(std::move(fields)); }
    Declarer& GlobalGrouping() { return *this; }
    Declarer& ShuffleGrouping() { return *this; }
    Declarer& LocalOrShuffleGrouping() { return *this; }
    Declarer& NoneGrouping() { return *this; }

   private:
    friend class LinearDrpcTopologyBuilder;

    std::variant<Function, Aggregator> bolt_;
    Fields out_;
    Fields grouping_;
  };

  explicit LinearDrpcTopologyBuilder(std::string function) : function_(std::move(function)) {}

  // `out` names the fields that the bolt emits. The result lasts as long as the builder.
  template <typename Bolt>
  Declarer& AddBolt(Bolt bolt, Fields out, size_t /*parallelism*/ = 1) {
    return bolts_.emplace_back(Lower(std::move(bolt)), std::move(out));
  }

  // What is wrong with a bolt shows when the topology is compiled; a step's number there is the bolt's.
  Topology CreateTopology() const;
  void AddTo(Topology& topology) const;

 private:
  template <typename Bolt>
  static std::variant<Function, Aggregator> Lower(Bolt bolt) {
    if constexpr (std::convertible_to<Bolt, Function>) {
      Function function = std::move(bolt);
      return function;
    } else if constexpr (internal::BatchBolt<Bolt>) {
      using Out = decltype(internal::EmitterOf(&Bolt::FinishBatch));
      return GeneralAggregator(internal::BatchBoltCopier<Bolt>{std::move(bolt)},
                               internal::BatchBoltStep<Bolt>(&Bolt::Execute),
                               [](Bolt& copy, Out out) { copy.FinishBatch(out); });
    } else {
      return Function(internal::BasicBoltFunction<Bolt, decltype(&Bolt::Execute)>{std::move(bolt)});
    }
  }

  std::string function_;
  std::list<Declarer> bolts_;
};

}  // namespace trident
