// Good, failing and stopped calls together, on runs that are used again and again.
#include <malloc.h>

#include <future>
#include <thread>

#include "tests/trident/model.h"
#include "tests/trident/support.h"

namespace trident::testing {
namespace {

// Each gives the number of words in "1 1 1 ...", and fails on a word that is no number.
constexpr std::string_view kCounters = R"yaml(
  states: {s: }
  functions:
    sum: [&words {map: {in: args, fn: split, out: n}}, &int {each: {in: n, fn: to_int, out: n}},
          &sum {aggregate: {in: n, fn: sum, out: n}}]
    group: [*words, *int, {group_by: n}, {aggregate: {fn: count, out: n}}]
    sort: [*words, *int, {sort: {by: n}}, *sum]
    join: [*words, *int, {as: all}, {distinct: n}, {join: {stream: all, keys: n, type: full}}, *sum]
    lua: [*words, {aggregate: {in: n, lua: {init: return 0, reduce: return acc + n}, out: n}}]
    state: [*words, {state_update: {state: s, key: n, in: n, lua: "return 1, n + 0", out: n}}, *sum]
    call: [*words, {call: {function: group, in: n, parse: json, out: n}}, *sum]
  )yaml";

void CallAndPerhapsStop(const CompiledTopology& topology, Dice& dice) {
  const auto plan = dice.Pick(topology.functions());
  const auto words = dice.Pick<size_t>({1, 5, 200});
  const bool bad = dice.OneIn(5);
  const bool timed = dice.OneIn(4);
  const bool cancelled = dice.OneIn(4);
  Call call{.args = Repeated("1 ", words) + (bad ? "x" : "")};
  if (timed) call.deadline = Clock::now() + std::chrono::microseconds(dice.Below(2000));
  std::promise<absl::StatusOr<Reply>> promise;
  std::future ended = promise.get_future();
  Cancel cancel =
      plan->Start(std::move(call), [to = std::move(promise)](auto reply) mutable { to.set_value(std::move(reply)); });
  if (cancelled && cancel) {
    ended.wait_for(std::chrono::microseconds(dice.Below(300)));
    cancel(absl::CancelledError("enough"));
  }
  const absl::StatusOr<Reply> reply = ended.get();
  if ((timed && absl::IsDeadlineExceeded(reply.status())) || (cancelled && absl::IsCancelled(reply.status()))) return;
  ASSERT_EQ(reply.status().code(), bad ? absl::StatusCode::kInvalidArgument : absl::StatusCode::kOk)
      << plan->name() << ": " << reply.status();
  if (!bad) {
    EXPECT_EQ(reply->text, "[[" + std::to_string(words) + "]]") << plan->name();
  }
}

TEST(MixedCalls, NeverHarmEachOther) {
  for (const Variant& variant : Variants()) {
    const auto compiled = CompileFile(kCounters, *variant.engine);
    std::vector<std::jthread> callers;
    callers.reserve(4);
    for (uint64_t seed = 0; seed < 4; ++seed) {
      callers.emplace_back([&compiled, seed] {
        Dice dice(seed);
        for (int i = 0; i < 250; ++i) CallAndPerhapsStop(*compiled, dice);
      });
    }
  }
}

TEST(MixedCalls, LeaveMemoryLevel) {
  const auto compiled = CompileFile(kCounters);
  const std::vector<std::string> functions = {"sum", "group", "sort", "join", "lua", "state", "call", "absent"};
  const auto bytes_after = [&](int calls) {
    for (int i = 0; i < calls; ++i) {
      const std::string& function = functions[i % functions.size()];
      const bool bad = i % 101 == 0;
      EXPECT_EQ(compiled->Execute(function, bad ? "1 x" : "1 1").ok(), !bad && function != "absent");
    }
    const struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
  };
  const size_t warm = bytes_after(20'000);
  // The least allocation, lost by each call of one function, would come to more than this.
  EXPECT_LT(bytes_after(1'000'000), warm + 1'000'000);
}

}  // namespace
}  // namespace trident::testing
