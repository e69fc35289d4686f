// Runs that pause, stop, meet limits and share the engine. Gates force each schedule.
#include <atomic>
#include <condition_variable>
#include <deque>
#include <future>
#include <latch>
#include <mutex>
#include <thread>

#include "tests/trident/support.h"
#include "trident/lua.h"

namespace trident::testing {
namespace {

using std::chrono_literals::operator""ms;

class Started {
 public:
  Started(const CompiledTopology& topology, std::string_view function, Call call) {
    std::promise<std::string> promise;
    answer_ = promise.get_future();
    cancel_ = (*topology.Find(function))->Start(std::move(call), [to = std::move(promise)](auto reply) mutable {
      to.set_value(reply.ok() ? reply->text : reply.status().ToString());
    });
  }

  bool ended() const { return answer_.wait_for(0ms) == std::future_status::ready; }
  std::string Wait() { return answer_.get(); }
  void Stop() { cancel_(absl::CancelledError("enough")); }

 private:
  std::future<std::string> answer_;
  Cancel cancel_;
};

// The promises of an asynchronous step, for the test to keep.
class Desk {
 public:
  struct Request {
    Value value;
    Promise promise;
  };

  Function Step(size_t in_flight) {
    return Async(
        [this](Tuple row, Promise promise) {
          const std::lock_guard lock(mutex_);
          requests_.push_back({row[0], std::move(promise)});
          arrived_.notify_all();
        },
        in_flight);
  }

  std::deque<Request> Take(size_t at_least) {
    std::unique_lock lock(mutex_);
    arrived_.wait(lock, [&] { return requests_.size() >= at_least; });
    return std::exchange(requests_, {});
  }

 private:
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Request> requests_;
};

Stream WordsOf(Topology& topology, const std::string& function) {
  return topology.NewDrpcStream(function).Map({"args"}, Split(), {"w"});
}

// Makes the square of the number of words in rows, which a test uses for work without end.
Stream Squared(const Stream& words) { return words.Join(words, {}, {.out = {"a", "b"}}); }

TEST(Pausing, RowsKeepTheirOrderWhateverTheOrderOfAnswers) {
  Desk desk;
  Topology topology;
  WordsOf(topology, "f").Map({"w"}, desk.Step(5), {"w"});
  WordsOf(topology, "plain");
  std::string words;
  for (int i = 0; i < 300; ++i) words += std::to_string(i) + " ";
  for (const Variant& variant : Variants()) {
    const auto compiled = Compile(topology, *variant.engine);
    Started call(*compiled, "f", {.args = words});
    for (int kept = 0; kept < 300;) {
      for (auto requests = desk.Take(1); !requests.empty(); requests.pop_back(), ++kept) {
        requests.back().promise.Keep(Row{requests.back().value});
      }
    }
    EXPECT_EQ(call.Wait(), Answer(*compiled, "plain", words)) << variant.name;
  }
}

TEST(Pausing, HoldsNoThreadAndOutlivesItsTopology) {
  Engine engine({.threads = 1, .user_threads = 1});
  Desk desk;
  Topology topology;
  topology.NewDrpcStream("f").Map({"args"}, desk.Step(1), {"r"}).ReplyText("r");
  auto compiled = Compile(topology, engine);
  std::deque<Started> calls;
  for (int i = 0; i < 200; ++i) calls.emplace_back(*compiled, "f", Call{.args = std::to_string(i)});
  compiled = nullptr;
  for (Desk::Request& request : desk.Take(200)) request.promise.Keep(Row{request.value});
  for (int i = 0; i < 200; ++i) EXPECT_EQ(calls[i].Wait(), std::to_string(i));
}

TEST(Pausing, EndsWithAFailureADeadlineOrACancellation) {
  Desk desk;
  Topology topology;
  topology.NewDrpcStream("f").Map({"args"}, desk.Step(1), {"r"});
  const auto compiled = Compile(topology);

  Started failed(*compiled, "f", {});
  desk.Take(1)[0].promise.Keep(absl::UnavailableError("down"));
  EXPECT_EQ(failed.Wait(), R"(UNAVAILABLE: function "f", step 1 (map): down)");

  Started dropped(*compiled, "f", {});
  desk.Take(1);
  EXPECT_TRUE(Contains(dropped.Wait(), "dropped its promise"));

  Started cancelled(*compiled, "f", {});
  auto late = desk.Take(1);
  cancelled.Stop();
  EXPECT_EQ(cancelled.Wait(), "CANCELLED: enough");

  Started next(*compiled, "f", {});
  late[0].promise.Keep(Row{"late"});
  cancelled.Stop();
  desk.Take(1)[0].promise.Keep(Row{"own"});
  EXPECT_EQ(next.Wait(), R"([["own"]])");

  EXPECT_TRUE(Contains(Started(*compiled, "f", {.deadline = Clock::now() + 20ms}).Wait(), "DEADLINE_EXCEEDED"));
}

TEST(Stopping, EndsWorkThatWouldTakeHours) {
  Topology topology;
  const Stream pairs = Squared(WordsOf(topology, "join"));
  pairs.Join(pairs.Distinct({"a"}), {"a"}).Aggregate(Count(), {"n"});
  const auto endless = [](Emitter<>& out) {
    while (true) out.Emit();
  };
  topology.NewDrpcStream("emit").Each({}, endless, {}).Aggregate(Count(), {"n"});
  topology.NewDrpcStream("nested").Call("join", {"args"}, {"r"}, {.fallback = 0});
  const std::string words = Repeated("a ", 500'000);
  for (const size_t threads : {1, 8}) {
    // The engine's destructor would wait for work that went on.
    Engine engine({.threads = threads});
    const auto compiled = Compile(topology, engine);
    for (const char* function : {"join", "emit", "nested"}) {
      EXPECT_TRUE(Contains(Started(*compiled, function, {.args = words, .deadline = Clock::now() + 20ms}).Wait(),
                           "DEADLINE_EXCEEDED"));
      Started cancelled(*compiled, function, {.args = words});
      cancelled.Stop();
      EXPECT_EQ(cancelled.Wait(), "CANCELLED: enough");
    }
  }
}

TEST(Stopping, EndsAScriptWhateverItCatches) {
  for (const char* script : {
           "while true do end",
           "local function f() return f() end f()",
           "while true do pcall(function() while true do end end) end",
           "local function spin() while true do end end while true do xpcall(spin, spin) end",
           "xpcall(error, function() while true do end end)",
           "local x <close> = setmetatable({}, {__close = function() while true do end end}) while true do end",
           "table.sort({1, 2}, function() while true do end end)",
           "while true do string.rep('', 1e18) end",
           "table.move({}, 1, 1e18, 2)",
           "table.concat(setmetatable({}, {__index = table.concat}), '', 1, 1e18)",
           "('a'):rep(1e6):find('a*a*b')",
           "('a'):rep(1e6):match('(.-)%1b')",
           "('('):rep(1e7):gsub('%b()', '')",
           "('a'):rep(1e6):gmatch('[' .. ('b'):rep(1e6) .. 'a]*c')()",
           "('a'):rep(1e6):gsub('', ('%0'):rep(1e6))",
           "while true do local _ = ('a'):rep(4e6):find(('a'):rep(2e6) .. 'b', 1, true) end",
           "re.gsub(('a'):rep(1e6), 'a*b|a', '')",
           "table.insert(setmetatable({}, {__len = function() return 1e18 end}), 1, 0)",
           "table.remove(setmetatable({}, {__len = function() return 1e18 end}), 1)",
           "local t, long = {}, ('a'):rep(1e7) for i = 1, 1e5 do t[i] = long end table.sort(t)",
       }) {
    Topology topology;
    topology.NewDrpcStream("f").Filter({"args"}, LuaPredicate(std::string("if args == '' then ") + script + " end"));
    const auto compiled = Compile(topology);
    EXPECT_TRUE(Contains(Started(*compiled, "f", {.deadline = Clock::now() + 25ms}).Wait(), "DEADLINE_EXCEEDED"))
        << script;
    EXPECT_EQ(Answer(*compiled, "f", "next"), "[]");
  }
}

TEST(Sharing, ASmallCallEndsInlineWhileThePoolsAreFullAndAnExpiredOneNeverRuns) {
  std::latch entered(1);
  std::latch gate(1);
  std::atomic<int> runs = 0;
  Topology topology;
  topology.NewDrpcStream("blocked").Peek([&](Tuple /*row*/) {
    entered.count_down();
    gate.wait();
  });
  topology.NewDrpcStream("counted").Peek([&](Tuple /*row*/) { ++runs; });
  Squared(WordsOf(topology, "large")).Aggregate(Count(), {"n"});
  WordsOf(topology, "declared").Filter({"w"}, NonBlocking([](std::string_view word) { return word == "a"; }));
  topology.NewDrpcStream("pooled").Map({"args"}, Split(), {"w"}).Aggregate(Count(), {"n"});
  Engine engine({.threads = 2, .user_threads = 1});
  const auto compiled = Compile(topology, engine);

  Started blocked(*compiled, "blocked", {});
  entered.wait();
  Started large(*compiled, "large", {.args = Repeated("a ", 2'000'000)});
  const Deadline soon = Clock::now() + 5ms;
  Started queued(*compiled, "counted", {.deadline = soon});
  for (const auto& [function, answer] : {std::pair("large", "[[4]]"), std::pair("declared", R"([["a"]])")}) {
    Started small(*compiled, function, {.args = "a b"});
    ASSERT_TRUE(small.ended());
    EXPECT_EQ(small.Wait(), answer);
  }
  EXPECT_EQ(Started(*compiled, "pooled", {.args = Repeated("a ", 100'000)}).Wait(), "[[100000]]");
  EXPECT_FALSE(large.ended());
  large.Stop();
  EXPECT_EQ(large.Wait(), "CANCELLED: enough");

  engine.At(soon, [&] { gate.count_down(); });
  EXPECT_TRUE(Contains(queued.Wait(), "DEADLINE_EXCEEDED"));
  EXPECT_EQ(blocked.Wait(), R"([[""]])");
  EXPECT_EQ(runs, 0);
}

TEST(Limits, FailTheOneCallAndNameTheLimit) {
  Engine engine({.threads = 4, .max_reply_bytes = 1 << 20, .max_memory_bytes = 8 << 20, .max_nested_calls = 500});
  const auto compiled = CompileFile(R"yaml(
    states: {s: }
    functions:
      reply: [&w {map: {in: args, fn: split, out: w}}, &as {as: w}, &join {join: {stream: w, keys: [], out: [a, b]}}]
      sort: [*w, *as, *join, {sort: {by: a}}]
      collect: [*w, *as, *join, {aggregate: {in: a, fn: collect, out: all}}]
      groups: [&many {map: {in: args, lua: "for i = 1, (#args) ^ 3 do emit(i) end", out: i}}, {distinct: i}]
      state: [*many, {group_by: i}, {persistent_aggregate: {state: s, fn: count, out: n}}]
      lua-table: [{filter: {in: args, lua: "local t = {} for i = 1, (#args) ^ 3 do t[i] = i end"}}]
      lua-text: [{filter: {in: args, lua: "return args:rep(#args)"}}]
      lua-shared: [{map: {in: args, lua: "local t = {} for i = 1, math.min(#args, 60) do t = {t, t} end return t", out: t}}]
      lua-acc: [*w, {aggregate: {lua: {init: "return 'x'", reduce: "return acc .. acc"}, out: x}}]
      fan-out: [{each: {in: args, fn: split, out: w}}, {filter: {in: w, fn: matches, with: {pattern: b}}},
                {call: {function: fan-out, in: args, default: 0, out: r}}]
      garbage: [{filter: {lua: "for i = 1, 100 do local text = ('x'):rep(1e6) .. i end"}}]
      )yaml",
                                    engine);
  for (const char* function :
       {"reply", "sort", "collect", "groups", "state", "lua-table", "lua-text", "lua-shared", "lua-acc", "fan-out"}) {
    SCOPED_TRACE(function);
    const std::string answer = Answer(*compiled, function, Repeated("b ", 3000));
    EXPECT_TRUE(Contains(answer, "RESOURCE_EXHAUSTED"));
    EXPECT_TRUE(Contains(answer, "limit"));
    EXPECT_TRUE(compiled->Execute(function, "a").ok());
  }
  EXPECT_EQ(Answer(*compiled, "garbage", ""), "[]");
}

TEST(Limits, MemoryFollowsGroupsAndNotRows) {
  Engine engine({.threads = 2, .max_memory_bytes = 16 << 20});
  Topology topology;
  Squared(WordsOf(topology, "f")).Map({"a"}, Upper(), {"a"}).GroupBy({"a"}).Aggregate(Count(), {"n"});
  EXPECT_EQ(Answer(*Compile(topology, engine), "f", Repeated("a ", 2000)), R"([["A",4000000]])");
}

// Emits the text's first word as often as the text has bytes, times `times`.
Function Repeater(size_t times) {
  return [times](std::string_view text, Emitter<std::string>& out) {
    const std::string word(text.substr(0, text.find(' ')));
    for (size_t i = 0; i < text.size() * times; ++i) out.Emit(word);
    if (word == "fail") throw Error("it failed at last");
  };
}

TEST(OneLongText, IsNotHeldAsRowsWhileAFunctionEmitsThem) {
  Engine engine({.threads = 2, .max_memory_bytes = 16 << 20});
  for (const Function& function : {Repeater(4), LuaFunction("for i = 1, 4 * #args do emit('a') end")}) {
    Topology topology;
    topology.NewDrpcStream("f").Map({"args"}, function, {"w"}).GroupBy({"w"}).Aggregate(Count(), {"n"});
    EXPECT_EQ(Answer(*Compile(topology, engine), "f", Repeated("a ", 200'000)), R"([["a",1600000]])");
  }
}

TEST(OneLongText, GivesItsRowsInOrderOrItsFailure) {
  Topology topology;
  topology.NewDrpcStream("f").Map({"args"}, LuaFunction("for i = 1, #args do emit(i .. '') end"), {"i"});
  std::string rows;
  for (int i = 1; i <= 3000; ++i) rows += (i == 1 ? "[[\"" : ",[\"") + std::to_string(i) + "\"]";
  EXPECT_EQ(Answer(topology, Repeated("a", 3000)), rows + "]");

  Topology failing;
  failing.NewDrpcStream("f").Map({"args"}, Repeater(1), {"w"}).Aggregate(Count(), {"n"});
  EXPECT_TRUE(Contains(Answer(failing, Repeated("fail ", 1000)), "it failed at last"));
}

TEST(OneLongText, StopsEmittingWhenTheCallEnds) {
  Engine engine({.threads = 2});
  Topology topology;
  const auto endless = [&](const char* name) {
    return topology.NewDrpcStream(name)
        .Map({"args"}, Upper(), {"text"})
        .Map({"text"}, Repeater(size_t{1} << 30), {"w"});
  };
  endless("counted").Aggregate(Count(), {"n"});
  endless("refused").Map({"w"}, ToInt(), {"n"});
  const auto compiled = Compile(topology, engine);
  const std::string text = Repeated("a ", 200'000);
  EXPECT_TRUE(Contains(Started(*compiled, "counted", {.args = text, .deadline = Clock::now() + 25ms}).Wait(),
                       "DEADLINE_EXCEEDED"));
  EXPECT_TRUE(Contains(Answer(*compiled, "refused", text), "cannot convert"));
}

TEST(Limits, AReplyOfExactlyTheLimitIsGiven) {
  Engine engine({.max_reply_bytes = 13});
  Topology topology;
  WordsOf(topology, "f");
  EXPECT_EQ(Answer(*Compile(topology, engine), "f", "a b"), R"([["a"],["b"]])");
  EXPECT_TRUE(Contains(Answer(*Compile(topology, engine), "f", "a bc"), "size limit of 13 bytes"));
}

TEST(Limits, AWordOf20MiBIsAWordLikeAnyOther) {
  Topology topology;
  WordsOf(topology, "f").GroupBy({"w"}).Aggregate(Count(), {"n"}).Each({"w"}, Length(), {"w"}).Sort({"n"});
  const std::string word(20 << 20, 'x');
  EXPECT_EQ(Answer(*Compile(topology), "f", word + " a " + word), "[[1,1],[20971520,2]]");
}

constexpr std::string_view kBank = R"(
  states: {money: }
  functions:
    move:
      - map: {in: args, fn: json_rows, out: [k, v]}
      - group_by: k
      - persistent_aggregate: {state: money, in: v, fn: sum, out: v}
    read: [{state_query: {state: money, in: args, out: v}}, {reply: {text: v}}]
    total: [{state_scan: {state: money, out: [k, v]}}, {aggregate: {in: v, fn: sum, out: v}}]
  )";

TEST(States, ConcurrentWritersLoseNothingAndReadersSeeWholeCommits) {
  for (const Variant& variant : Variants()) {
    const auto bank = CompileFile(kBank, *variant.engine);
    std::vector<std::jthread> threads;
    for (const char* moves : {R"([["a",1],["b",-1]])", R"([["b",2],["a",-2]])", R"([["c",5],["a",-5]])"}) {
      threads.emplace_back([&bank, moves] {
        for (int i = 0; i < 100; ++i) EXPECT_TRUE(bank->Execute("move", moves).ok());
      });
    }
    for (int i = 0; i < 200; ++i) EXPECT_EQ(Answer(*bank, "total", ""), "[[0]]");
    threads.clear();
    EXPECT_EQ(Answer(*bank, "read", "a"), "-600") << variant.name;
    EXPECT_EQ(Answer(*bank, "read", "b"), "100") << variant.name;
  }
}

TEST(States, WritersOfAKeyTakeTurnsWhileOthersGoOn) {
  Desk desk;
  Topology topology;
  const State counts = topology.NewState("counts");
  const auto add = [&](const std::string& function) {
    return topology.NewDrpcStream(function).GroupBy({"args"}).PersistentAggregate(counts, {}, Count(), {"n"});
  };
  add("add");
  add("add-and-wait").Each({"n"}, desk.Step(1), {});
  topology.NewDrpcStream("wait-and-read").Each({"args"}, desk.Step(1), {}).StateQuery(counts, {"args"}, {"n"});
  const auto compiled = Compile(topology);

  Started reader(*compiled, "wait-and-read", {.args = "b"});
  auto reading = desk.Take(1);
  Started holder(*compiled, "add-and-wait", {.args = "a"});
  auto holding = desk.Take(1);
  Started rival(*compiled, "add", {.args = "a"});
  EXPECT_TRUE(
      Contains(Started(*compiled, "add", {.args = "a", .deadline = Clock::now() + 10ms}).Wait(), "DEADLINE_EXCEEDED"));
  EXPECT_EQ(Answer(*compiled, "add", "b"), R"([["b",1]])");
  EXPECT_FALSE(rival.ended());

  holder.Stop();
  EXPECT_EQ(holder.Wait(), "CANCELLED: enough");
  EXPECT_EQ(rival.Wait(), R"([["a",1]])");
  reading[0].promise.Keep(Row());
  EXPECT_EQ(reader.Wait(), R"([["b",null]])");
}

}  // namespace
}  // namespace trident::testing
