#include "trident/jobs/history.h"

#include <algorithm>
#include <set>

#include "trident/jobs/job_plan.h"
#include "trident/streams/counts.h"
#include "trident/text/message.h"

namespace trident {
namespace {

constexpr std::string_view kRun = "job ";
constexpr uint64_t kMostSkippedRows = 10'000;

Value MapOf(const std::map<std::string, std::string>& texts) { return Value::Map({texts.begin(), texts.end()}); }

std::map<std::string, std::string> TextsOf(ValueView map) {
  std::map<std::string, std::string> texts;
  for (auto items = map.items(); !items.empty(); items = items.subspan(2))
    texts.emplace(items[0].text(), items[1].text());
  return texts;
}

std::string FilledName(const JobStatus& run) {
  return Cat("filled by ", ToJson(Value::List({run.job, MapOf(run.arguments)})));
}

std::string SkippedName(uint64_t run, const std::string& slice, uint64_t row) { return Cat(run, " ", row, " ", slice); }

uint64_t SkippedKept(const StreamCounts& counts) { return std::min(counts.skipped, kMostSkippedRows); }

// A row is stored under its number just before its batch commits. If the batch then does not, the step's count leaves
// the row out, and a later one takes its place.
class SkippedRows final : public StreamSink {
 public:
  using Keep = std::function<void(uint64_t first, const std::vector<Value>& rows)>;

  SkippedRows(const SinkContext& context, Keep keep)
      : log_(context.log), keep_(std::move(keep)), saved_(context.saved) {}

  void Write(const Chunk& rows) override {
    for (size_t row = 0; row < rows.rows; ++row)
      rows_.push_back(Value::List({rows[1][row], rows[2][row], rows[3][row]}));
  }

  std::string Commit() override {
    const uint64_t first = saved_.empty() ? 0 : std::stoull(saved_);
    keep_(first, rows_);
    for (const Value& row : rows_) {
      const auto items = row.items();
      log_(Cat(items[0].is_null() ? "" : Cat(items[0].text(), ": "), "skipped ", ToJson(items[1]), ": ",
               items[2].text()));
    }
    return saved_ = std::to_string(first + std::exchange(rows_, {}).size());
  }

  void Abort() override { rows_.clear(); }

 private:
  std::function<void(std::string_view)> log_;
  Keep keep_;
  std::string saved_;
  std::vector<Value> rows_;
};

}  // namespace

Value ValueOf(const StepStatus& step) {
  std::vector<Value> items = {step.name, static_cast<int>(step.state), step.time.count()};
  for (const auto& [name, count] : kCounts) items.emplace_back(step.counts.*count);
  return Value::List(items);
}

StepStatus StepStatusOf(ValueView value) {
  const auto items = value.items();
  StepStatus step{std::string(items[0].text()), static_cast<RunState>(items[1].as_int()),
                  std::chrono::microseconds(items[2].as_int())};
  for (size_t item = 3; const auto& [name, count] : kCounts) step.counts.*count = items[item++].as_int();
  return step;
}

Error AlreadyFilled(const std::string& job, const std::string& state) {
  return {absl::StatusCode::kFailedPrecondition,
          Cat("job ", Quote(job), " has already run with these arguments, into the state ", Quote(state),
              ", which would get its rows twice; use --again if that is meant")};
}

std::string RunRecord::RecordOf(const std::string& slice) const { return Cat("(run ", status.id, ") ", slice); }

std::string RunRecord::LaneSuffix() const { return Cat(" of job ", status.job, ":", lane); }

Value RunRecord::ToValue() const {
  std::vector<Value> steps;
  steps.reserve(status.steps.size());
  for (const StepStatus& step : status.steps) steps.push_back(ValueOf(step));
  return Value::Map({{"id", status.id},
                     {"job", status.job},
                     {"arguments", MapOf(status.arguments)},
                     {"state", static_cast<int>(status.state)},
                     {"code", static_cast<int>(status.cause.code())},
                     {"cause", Bytes{std::string(status.cause.message())}},
                     {"failed_step", status.failed_step},
                     {"started", status.started},
                     {"stopped", status.stopped ? Value(*status.stopped) : Value()},
                     {"attempts", status.attempts},
                     {"steps", Value::List(steps)},
                     {"given", MapOf(given)},
                     {"working_folder", Bytes{working_folder}},
                     {"token", token},
                     {"lane", lane},
                     {"ends", MapOf(ends)},
                     {"shared_key", shared_key},
                     {"shared_token", shared_token}});
}

RunRecord RunRecord::FromValue(ValueView value) {
  const auto text = [&](std::string_view name) { return std::string(value.Find(name).text()); };
  const auto number = [&](std::string_view name) { return static_cast<uint64_t>(value.Find(name).as_int()); };
  RunRecord run{{.id = number("id"),
                 .job = text("job"),
                 .arguments = TextsOf(value.Find("arguments")),
                 .state = static_cast<RunState>(number("state")),
                 .cause = {static_cast<absl::StatusCode>(number("code")), text("cause")},
                 .failed_step = text("failed_step"),
                 .started = value.Find("started").as_int(),
                 .attempts = number("attempts")},
                TextsOf(value.Find("given")),
                text("working_folder"),
                text("token"),
                number("lane"),
                TextsOf(value.Find("ends")),
                text("shared_key"),
                text("shared_token")};
  if (const ValueView stopped = value.Find("stopped"); !stopped.is_null()) run.status.stopped = stopped.as_int();
  for (const ValueView stored : value.Find("steps").items()) run.status.steps.push_back(StepStatusOf(stored));
  return run;
}

History::History(std::shared_ptr<Store> store)
    : store_(std::move(store)),
      states_(*store_, {RecordsSpec(Keeping::kDurable),
                        RecordsSpec(Keeping::kMemory),
                        {"(skipped rows)", Keeping::kDurable, RecordsSpec(Keeping::kDurable).shape}}) {}

Value History::Read(const Snapshot& moment, Kept kept, const std::string& name) const {
  return ReadRecord(*moment[states_[kept]], name, 0, store_->collide_hashes());
}

Value History::Read(const std::string& name) const { return Read(*store_->newest(), kDurable, name); }

void History::ForEach(const std::string& prefix, const std::function<void(std::string_view, ValueView)>& visit) const {
  const std::shared_ptr<const Snapshot> now = store_->newest();
  ForEachRecord(*(*now)[states_[kDurable]], prefix, store_->collide_hashes(), visit);
}

Changes History::Write(Kept kept, const Records& records) const {
  return WriteRecords(states_[kept], records, store_->collide_hashes());
}

Changes History::Write(const Records& records) const { return Write(kDurable, records); }

std::vector<RunRecord> History::Load() const {
  std::vector<RunRecord> runs;
  ForEach(std::string(kRun), [&](std::string_view /*id*/, ValueView value) {
    RunRecord& run = runs.emplace_back(RunRecord::FromValue(value));
    if (run.status.state != RunState::kRunning) return;
    run.status.state = RunState::kWaiting;
    for (StepStatus& step : run.status.steps) {
      if (step.state != RunState::kRunning) continue;
      step.state = RunState::kWaiting;
      step.counts = StepRecord(run, step.name).value_or(StreamRecord()).counts;
    }
  });
  return runs;
}

void History::Retire(const RunRecord& run, Commit& commit) const {
  const std::shared_ptr<const Snapshot> now = store_->newest();
  const Value before = Read(FilledName(run.status));
  std::set<std::string> filled;
  for (const ValueView state : before.items()) filled.emplace(state.text());
  for (const StepStatus& step : run.status.steps) {
    for (const Keeping keeping : {Keeping::kDurable, Keeping::kMemory}) {
      const Value stored = StepValue(*now, run, step.name, keeping);
      if (stored.is_null()) continue;
      commit.changes.push_back(WriteStep(run, step.name, keeping, nullptr));
      const StreamRecord record = StreamRecord::FromValue(stored);
      if (record.counts.written != 0 && store_->durable()) filled.insert(record.targets.begin(), record.targets.end());
    }
  }
  std::erase_if(filled, [](const std::string& name) { return StateSpec{name}.hidden(); });
  if (!filled.empty())
    commit.changes.push_back(Write({{FilledName(run.status), Value::List({filled.begin(), filled.end()})}}));
}

Store::Ticket History::Save(const RunRecord& run, Commit with) const {
  if (run.over()) Retire(run, with);
  with.changes.push_back(Write({{Cat(kRun, run.status.id), run.ToValue()}}));
  with.urgent = false;
  return store_->Apply(std::move(with));
}

void History::Forget(const RunRecord& run) const {
  Commit commit{.changes = {Write({{Cat(kRun, run.status.id), nullptr}})}, .urgent = false};
  if (!run.over()) Retire(run, commit);
  Records skipped;
  for (const StepStatus& step : run.status.steps) {
    for (uint64_t row = 0; row < SkippedKept(step.counts); ++row) {
      skipped.emplace_back(SkippedName(run.status.id, step.name, row), nullptr);
    }
  }
  if (!skipped.empty()) commit.changes.push_back(Write(kSkipped, skipped));
  store_->Apply(std::move(commit));
}

void History::Sync(Store::Ticket ticket) const {
  if (const absl::Status synced = AwaitCommit(*store_, ticket); !synced.ok()) throw Error(synced);
}

Value History::StepValue(const Snapshot& moment, const RunRecord& run, const std::string& slice,
                         Keeping keeping) const {
  return Read(moment, keeping == Keeping::kDurable ? kDurable : kMemory,
              Cat(StreamRecord::kPrefix, run.RecordOf(slice)));
}

Changes History::WriteStep(const RunRecord& run, const std::string& slice, Keeping keeping, Value value) const {
  return Write(keeping == Keeping::kDurable ? kDurable : kMemory,
               {{Cat(StreamRecord::kPrefix, run.RecordOf(slice)), std::move(value)}});
}

std::optional<StreamRecord> History::StepRecord(const RunRecord& run, const std::string& slice) const {
  for (const Keeping keeping : {Keeping::kDurable, Keeping::kMemory}) {
    const Value value = StepValue(*store_->newest(), run, slice, keeping);
    if (!value.is_null()) return StreamRecord::FromValue(value);
  }
  return std::nullopt;
}

void History::DropStepRecord(const RunRecord& run, const std::string& slice) const {
  store_->Apply(
      {.changes = {WriteStep(run, slice, Keeping::kDurable, nullptr), WriteStep(run, slice, Keeping::kMemory, nullptr)},
       .urgent = false});
}

std::vector<std::string> History::Filled(const JobStatus& run) const {
  const Value noted = Read(FilledName(run));
  std::vector<std::string> filled;
  for (const StateSpec& spec : noted.is_null() ? std::vector<StateSpec>() : store_->List()) {
    if (spec.keeping != Keeping::kDurable || std::ranges::count(noted.items(), ValueView(spec.name)) == 0) continue;
    if (HasEntries(spec)) filled.push_back(spec.name);
  }
  return filled;
}

bool History::HasEntries(const StateSpec& spec) const {
  const OpenStates state(*store_, {spec});
  return trident::HasEntries(*(*store_->newest())[state[0]], store_->collide_hashes());
}

SinkSpec History::SkippedSink(uint64_t run, const std::string& slice, const JobPlan& job) const {
  const auto keep = [this, run, slice, &job](uint64_t first, const std::vector<Value>& rows) {
    Records records;
    for (uint64_t row = first; row < std::min(first + rows.size(), kMostSkippedRows); ++row) {
      const auto items = rows[row - first].items();
      records.emplace_back(SkippedName(run, slice, row),
                           Value::List({job.Shown(items[0].text()), items[1], job.Shown(items[2].text())}));
    }
    if (!records.empty()) store_->Apply({.changes = {Write(kSkipped, records)}, .urgent = false});
  };
  return {.description = "the history",
          .delivery = Delivery::kResumable,
          .open = [keep](const SinkContext& context, const Schema& /*schema*/) {
            return std::make_unique<SkippedRows>(context, keep);
          }};
}

std::vector<SkippedRow> History::Skipped(const JobStatus& run) const {
  const std::shared_ptr<const Snapshot> now = store_->newest();
  std::vector<SkippedRow> rows;
  for (const StepStatus& step : run.steps) {
    for (uint64_t row = 0; row < SkippedKept(step.counts); ++row) {
      const Value kept = Read(*now, kSkipped, SkippedName(run.id, step.name, row));
      // Another server may have skipped it.
      if (kept.is_null()) continue;
      const auto items = kept.items();
      rows.push_back({step.name, {std::string(items[0].text()), items[1], std::string(items[2].text())}});
    }
  }
  return rows;
}

}  // namespace trident
