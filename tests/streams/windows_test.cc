#include <algorithm>
#include <set>

#include "tests/streams/rig.h"
#include "trident/lua.h"
#include "trident/text/message.h"

namespace trident::testing {
namespace {

using std::chrono::milliseconds;

constexpr int64_t kFar = 1'000'000;
enum class Time : uint8_t { kEvent, kArrival, kCount };

struct Kind {
  Time time;
  int64_t size;
  // 0 for sessions.
  int64_t slide;
  int64_t lateness;
  // Whether it has aggregators that cannot combine.
  bool general;
};

struct Event {
  int64_t key;
  int64_t time;
  int64_t value;
};

// Keeps every row, and tries every window.
class Model {
 public:
  explicit Model(Kind kind) : kind_(kind) {}

  void Add(Event event, int64_t now) {
    std::vector<Event>& events = groups_[event.key];
    if (kind_.time != Time::kEvent) event.time = kind_.time == Time::kArrival ? now : std::ssize(events);
    if (kind_.time == Time::kEvent && IsLate(event.time)) {
      late.push_back(Cat("[", event.key, ",", event.time, ",", event.value, "]"));
      return;
    }
    newest_ = std::max(newest_, event.time);
    events.push_back(event);
  }

  void EndBatch(int64_t now, bool last) {
    const int64_t before = watermark_;
    watermark_ = last ? kFar : kind_.time == Time::kArrival ? now : std::max(before, newest_ - kind_.lateness);
    for (auto& [key, events] : groups_) {
      if (kind_.slide == 0) {
        CloseSessions(key, events);
      } else if (kind_.time == Time::kCount) {
        Close(key, std::exchange(counted_[key], std::ssize(events)), last ? kFar : std::ssize(events));
      } else {
        Close(key, before, watermark_);
      }
    }
  }

  Lines Latest() const {
    Lines lines;
    for (const auto& [key, window] : latest_) {
      const bool shared = kind_.slide != 0 && kind_.time != Time::kCount;
      if (!shared || window.first + kind_.slide > watermark_) lines.push_back(window.second);
    }
    return Sorted(lines);
  }

  Lines closed;
  Lines late;

 private:
  bool IsLate(int64_t time) const {
    if (kind_.slide == 0) return time + kind_.size <= watermark_;
    for (int64_t start = time; start > time - kind_.size; --start) {
      if (start % kind_.slide == 0) return start + kind_.size <= watermark_;
    }
    return false;
  }

  void Close(int64_t key, int64_t before, int64_t after) {
    for (int64_t end = std::max<int64_t>(before + 1, -100); end <= std::min(after, newest_ + kind_.size); ++end) {
      const int64_t start = end - kind_.size;
      if ((kind_.time == Time::kCount ? end : start) % kind_.slide != 0) continue;
      Emit(key, kind_.time == Time::kCount ? std::max<int64_t>(start, 0) : start, end);
    }
  }

  void CloseSessions(int64_t key, std::vector<Event>& events) {
    std::ranges::sort(events, {}, &Event::time);
    while (!events.empty()) {
      int64_t end = events[0].time + kind_.size;
      for (const Event& event : events) end = event.time < end ? event.time + kind_.size : end;
      if (end > watermark_) return;
      Emit(key, events[0].time, end);
      std::erase_if(events, [end](const Event& event) { return event.time < end; });
    }
  }

  void Emit(int64_t key, int64_t start, int64_t end) {
    int64_t count = 0;
    int64_t sum = 0;
    int64_t squares = 0;
    int64_t greatest = 0;
    std::set<int64_t> distinct;
    for (const auto& [group, time, value] : groups_[key]) {
      if (time < start || time >= end) continue;
      ++count;
      sum += value;
      squares += value * value;
      greatest = std::max(greatest, value);
      distinct.insert(value);
    }
    if (count == 0) return;
    closed.push_back(Cat("[", key, ",", start, ",", end, ",", count, ",", sum, ",", distinct.size(), ",", greatest,
                         kind_.general ? Cat(",", squares, ",\"", count, "\"]") : "]"));
    latest_[key] = {end, closed.back()};
  }

  Kind kind_;
  std::map<int64_t, std::vector<Event>> groups_;
  std::map<int64_t, int64_t> counted_;
  std::map<int64_t, std::pair<int64_t, std::string>> latest_;
  int64_t watermark_ = -kFar;
  int64_t newest_ = -kFar;
};

Kind KindOf(size_t seed, std::mt19937& random) {
  const auto time = static_cast<Time>(seed % 3);
  const int64_t size = Draw(random, 1, 12);
  const std::array<int64_t, 4> slides = {size, Draw(random, 1, size), size + Draw(random, 1, 4),
                                         time == Time::kCount ? 1 : 0};
  return {time, size, slides[seed % 4], Draw(random, 0, 6), random() % 2 == 0};
}

void AddWindows(Machine& machine, Topology& topology, const Stream& rows, const Kind& kind) {
  WindowOptions options{.state = "latest"};
  if (kind.time == Time::kCount) {
    options.size = static_cast<size_t>(kind.size);
    options.slide = static_cast<size_t>(kind.slide);
  } else if (kind.slide == 0) {
    options.gap = milliseconds(kind.size);
  } else {
    options.size = milliseconds(kind.size);
    options.slide = milliseconds(kind.slide);
  }
  if (kind.time == Time::kEvent) {
    options.time = "t";
    options.lateness = milliseconds(kind.lateness);
  }
  std::vector<Aggregation> all = {
      {{}, Count(), {"count"}},
      {{"v"}, Sum(), {"sum"}},
      {{"v"}, CountDistinct(), {"distinct"}},
      {{"v"}, Combiner([](int64_t v) { return v; }, [](int64_t a, int64_t b) { return std::max(a, b); }, 0), {"max"}}};
  if (kind.general) {
    all.push_back({{"v"}, LuaAggregator("return 0", "return acc + v * v"), {"squares"}});
    all.push_back({{},
                   GeneralAggregator([] { return 0; }, [](int& rows_seen) { ++rows_seen; },
                                     [](int& rows_seen, Emitter<std::string>& emit) { emit.Emit(Cat(rows_seen)); }),
                   {"text"}});
  }
  Fields fields = {"k", "start", "end"};
  for (const Aggregation& each : all) fields.push_back(each.out[0]);
  topology.NewDrpcStream("latest").StateScan(topology.NewState("latest"), fields).Project(fields);
  const WindowedStream windows = rows.GroupBy({"k"}).Window(options, all);
  windows.Sink(machine.Sink("closed", Delivery::kResumable));
  if (kind.time == Time::kEvent) windows.Late().Sink(machine.Sink("late", Delivery::kResumable));
}

std::vector<Event> RandomBatch(std::mt19937& random, int64_t around) {
  std::vector<Event> events(Draw(random, 1, 12));
  for (Event& event : events) event = {Draw(random, 0, 3), around + Draw(random, -14, 3), Draw(random, 1, 9)};
  return events;
}

TEST(Windows, AgreeWithAModelThroughRestarts) {
  size_t late = 0;
  for (size_t seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(Cat("seed ", seed));
    std::mt19937 random = Seeded(seed);
    const Kind kind = KindOf(seed, random);
    Machine machine{.engine = Variants()[seed % Variants().size()].engine, .now = -30};
    machine.options.cache_bytes = random() % 2 == 0 ? 0 : 1 << 30;
    Topology topology;
    AddWindows(machine, topology, topology.NewStream("s", PushSource({{"k"}, {"t"}, {"v"}})), kind);
    Model model(kind);
    std::optional<Process> process;
    for (int batch = 0; batch < 14; ++batch) {
      if (batch == 0 || seed < 60) process.emplace(machine, topology).Start();
      ASSERT_EQ(process->Runner().Settle(), absl::OkStatus());
      machine.now += Draw(random, 0, batch % 5 == 4 ? 30 : 5);
      std::vector<Value> rows;
      for (const Event& event : batch % 4 == 3 ? std::vector<Event>() : RandomBatch(random, machine.now)) {
        rows.push_back(Value::List({event.key, event.time, event.value}));
        model.Add(event, machine.now);
      }
      model.EndBatch(machine.now, false);
      ASSERT_EQ(rows.empty() ? process->Runner().Settle().ToString() : process->Push(ToJson(Value::List(rows))), "OK");
      ASSERT_EQ(Sorted(machine.Written("closed")), Sorted(model.closed)) << "batch " << batch;
      ASSERT_EQ(machine.Written("late"), model.late);
      ASSERT_EQ(process->Runner().status().counts.late, model.late.size());
      ASSERT_EQ(process->Rows("latest"), model.Latest()) << "batch " << batch;
    }
    late += model.late.size();
  }
  EXPECT_GT(late, 100);
}

TEST(Windows, CloseAtTheEndOfAFiniteInputAndAJobHasNoLateRows) {
  for (size_t seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(Cat("seed ", seed));
    std::mt19937 random = Seeded(seed);
    const Kind kind = KindOf(seed, random);
    const bool job = seed >= 60;
    Machine machine{.engine = Variants()[seed % Variants().size()].engine, .now = 7};
    Model model(kind);
    std::vector<std::vector<Row>> batches(8);
    for (int64_t time = -30; std::vector<Row> & rows : batches) {
      for (const Event& event : RandomBatch(random, time += Draw(random, 0, 12))) {
        rows.push_back({event.key, event.time, event.value});
        model.Add(event, machine.now);
      }
      if (!job) model.EndBatch(machine.now, false);
    }
    model.EndBatch(machine.now, true);
    Topology topology;
    const SourceSpec source = FixedSource({"k", "t", "v"}, batches);
    const StreamOptions chunks{.max_rows = random() % 2 == 0 ? std::optional<size_t>(9) : std::nullopt};
    AddWindows(machine, topology, job ? topology.NewJobStep("s", source, chunks) : topology.NewStream("s", source),
               kind);
    for (int run = 0; run < 2; ++run) {
      ASSERT_EQ(Process(machine, topology).Run(), "OK");
      ASSERT_EQ(Sorted(machine.Written("closed")), Sorted(model.closed));
      ASSERT_EQ(machine.Written("late"), model.late);
    }
  }
}

std::string WindowFile(const std::string& settings) {
  return Cat("states: {w: {}}\nstreams: {s: {source: {type: push, fields: t}, steps: [{window: {", settings,
             ", state: w, aggregate: {fn: count, out: n}}}]}}\n"
             "functions: {w: [{state_query: {state: w, out: [start, end, n]}}, {project: [start, end, n]}]}");
}

TEST(Windows, FollowTheClockOnceTheInputIsIdle) {
  Machine machine;
  Process process(machine, Yaml(WindowFile("size: 10s, time: t, lateness: 1s, idle: 5s")));
  process.Start();
  EXPECT_EQ(process.Push(R"([[1000], ["1970-01-01T00:00:09Z"]])"), "OK");
  for (const auto& [step, expected] : {std::pair(4999, "[[null,null,null]]"),
                                       {1, "[[0,10000,2]]"},
                                       {6999, "[[0,10000,2]]"},
                                       {1, "[[null,null,null]]"}}) {
    machine.now += step;
    EXPECT_EQ(process.Runner().Settle(), absl::OkStatus());
    EXPECT_EQ(process.Call("w"), expected);
  }
  EXPECT_EQ(process.Runner().status().watermark, 20'000);
  EXPECT_EQ(process.Push("[[19999], [20000]]"), "OK");
  EXPECT_EQ(process.Runner().status().counts.late, 1);
}

TEST(Windows, RefuseWhatMakesNoSense) {
  Machine machine;
  for (const auto& [settings, cause] : {std::pair("size: 10s, time: t", "must state `lateness`"),
                                        {"size: 10, time: t", "counts rows"},
                                        {"size: 10s, slide: 2", "both durations"},
                                        {"size: 10s, gap: 1s", "either `size` or `gap`"},
                                        {"size: 0", "are from 1 to"},
                                        {"size: 1s, idle: 1s", "need `time`"},
                                        {"size: 1s, late: l", "only a window with `time`"},
                                        {"size: 1h, slide: 1ms", "at most 100000 times"}}) {
    EXPECT_TRUE(Contains(RefusalOn(machine, WindowFile(settings)), cause));
  }
  {
    Process process(machine, Yaml(WindowFile("size: 10s, time: t, lateness: 0s")));
    process.Start();
    EXPECT_EQ(process.Push("[[1]]"), "OK");
    EXPECT_TRUE(Contains(process.Push("[[1700000000000000]]"), "is not a time"));
  }
  EXPECT_EQ(RefusalOn(machine, WindowFile("size: 10s, time: t, lateness: 1m")), "");
  EXPECT_TRUE(Contains(RefusalOn(machine, WindowFile("size: 20s, time: t, lateness: 0s")), "windows of 10000ms"));
}

}  // namespace
}  // namespace trident::testing
