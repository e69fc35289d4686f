#include "tests/streams/rig.h"

#include <algorithm>

#include "tests/must.h"
#include "tests/trident/map_storage.h"
#include "trident/topology_file.h"

namespace trident::testing {
namespace {

class MapStorage final : public Storage {
 public:
  explicit MapStorage(Machine& machine) : machine_(machine) {}

  std::shared_ptr<const Moment> Now() override {
    const std::lock_guard lock(machine_.mutex);
    return MomentOf(machine_.disk);
  }

  void Write(std::span<const std::pair<std::string, std::string>> ranges, std::span<const Change> changes) override {
    EXPECT_TRUE(std::ranges::is_sorted(changes, {}, &Change::key));
    machine_.disk_gate.Pass();
    ++machine_.writes;
    machine_.Act(true, [&] { machine_.disk = Changed(*machine_.disk, ranges, changes); });
  }

  void CopyTo(const std::filesystem::path& /*folder*/) override { throw Error("a map has no folder"); }

 private:
  Machine& machine_;
};

class FakeSink final : public StreamSink {
 public:
  FakeSink(Machine& machine, const std::string& name, Delivery delivery, const std::string& saved)
      : machine_(machine), delivery_(delivery) {
    machine_.Act(false, [&] {
      out_ = &machine.outside[name];
      if (saved.empty()) return;
      EXPECT_LE(std::stoul(saved), out_->lines.size()) << "rows were counted as committed before they were synced";
      out_->lines.resize(std::stoul(saved));
      out_->synced = std::min(out_->synced, out_->lines.size());
    });
  }

  void Begin(const BatchInfo& batch) override {
    id_ = batch.id;
    rows_.clear();
  }

  void Write(const Chunk& rows) override {
    for (size_t row = 0; row < rows.rows; ++row) {
      std::vector<ValueView> values;
      for (const Column& column : rows.columns) values.push_back(column[row]);
      rows_.push_back(ToJson(ValueView::List(values)));
    }
  }

  std::string Commit() override {
    std::string saved;
    machine_.Act(false, [&] {
      if (delivery_ != Delivery::kResumable && out_->ends.contains(id_)) TakeBack();
      out_->lines.insert(out_->lines.end(), rows_.begin(), rows_.end());
      if (delivery_ == Delivery::kResumable) {
        saved = std::to_string(out_->lines.size());
      } else {
        out_->ends[id_] = out_->synced = out_->lines.size();
      }
    });
    return saved;
  }

  void Sync() override {
    machine_.Act(false, [&] {
      if (machine_.on_sync) machine_.on_sync(*out_);
      out_->synced = out_->lines.size();
    });
  }

 private:
  // A transactional sink would pass over the batch, which is the same if it is identical.
  void TakeBack() {
    EXPECT_EQ(id_, out_->ends.rbegin()->first) << "only the last batch may come again";
    const size_t start = out_->ends.size() == 1 ? 0 : std::next(out_->ends.rbegin())->second;
    if (delivery_ == Delivery::kTransactional) {
      EXPECT_EQ(Sorted(rows_), Sorted({out_->lines.begin() + start, out_->lines.end()})) << "batch " << id_;
    }
    out_->lines.resize(start);
  }

  Machine& machine_;
  Delivery delivery_;
  Machine::Outside* out_ = nullptr;
  uint64_t id_ = 0;
  Lines rows_;
};

}  // namespace

void Gate::Set(bool open) {
  const std::lock_guard lock(mutex_);
  open_ = open;
  changed_.notify_all();
}

void Gate::Pass() {
  std::unique_lock lock(mutex_);
  ++waiting_;
  changed_.notify_all();
  changed_.wait(lock, [this] { return open_; });
  --waiting_;
}

void Gate::AwaitArrival() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return waiting_ != 0; });
}

std::unique_ptr<Storage> Machine::OpenStorage() { return std::make_unique<MapStorage>(*this); }

SinkSpec Machine::Sink(const std::string& name, Delivery delivery) {
  return {.description = name, .delivery = delivery, .open = [=, this](const SinkContext& context, const Schema&) {
            return std::make_unique<FakeSink>(*this, name, delivery, context.saved);
          }};
}

Lines Machine::Written(const std::string& name) {
  const std::lock_guard lock(mutex);
  return outside[name].lines;
}

void Machine::Arm(Fault next, int acts) {
  const std::lock_guard lock(mutex);
  fault = next;
  fuse = acts;
}

void Machine::Act(bool on_disk, const std::function<void()>& act) {
  const std::lock_guard lock(mutex);
  const bool crash = fault == Fault::kCrash || fault == Fault::kCrashAfter;
  if (struck && crash) throw Error(absl::StatusCode::kUnavailable, "the power is off");
  const bool exposed = crash || on_disk != (fault == Fault::kSinkDown);
  if (!exposed || fuse-- != 0) return act();
  struck = true;
  if (fault == Fault::kCrashAfter || fault == Fault::kFailedSync) act();
  throw Error(absl::StatusCode::kUnavailable, fault == Fault::kFullDisk ? "No space left on device" : "I/O error");
}

bool Machine::Reboot(std::mt19937& random) {
  const std::lock_guard lock(mutex);
  for (auto& [name, out] : outside) out.lines.resize(out.synced + random() % (out.lines.size() - out.synced + 1));
  fuse = -1;
  return std::exchange(struck, false);
}

Process::Process(Machine& machine, const Topology& topology, std::shared_ptr<Store> shared)
    : store(std::move(shared)), compiled(Must(topology.Compile(*machine.engine))) {
  machine.options.collide_hashes = machine.engine->options().collide_hashes;
  if (store == nullptr) store = NewStore(machine.options);
  const auto log = [&machine](std::string_view line) {
    const std::lock_guard lock(machine.mutex);
    machine.log.append(line) += '\n';
  };
  const absl::Status opened =
      compiled->Open({.store = store, .now = [&machine] { return machine.now.load(); }, .log = log});
  if (!opened.ok()) throw Error(opened);
}

StreamRunner& Process::Runner(const std::string& name) {
  if (!runners_.contains(name)) runners_[name] = Must(compiled->NewRunner(name));
  return *runners_[name];
}

StreamRunner& Process::Start(const std::string& name) {
  Runner(name).Start();
  return Runner(name);
}

std::string Process::Run(const std::string& name) { return Start(name).Await().ToString(); }

std::future<absl::Status> Process::Send(std::string_view rows, std::string id, const std::string& name) {
  TableBuilder table(Runner(name).schema());
  const Value list = ParseJson(rows);
  for (const ValueView row : list.items()) table.Add(row.items());
  const auto outcome = std::make_shared<std::promise<absl::Status>>();
  std::future<absl::Status> answer = outcome->get_future();
  Runner(name).Push(std::move(table).Finish(), std::move(id),
                    [outcome](absl::Status status) { outcome->set_value(std::move(status)); });
  return answer;
}

std::string Process::Push(std::string_view rows, std::string id, const std::string& name) {
  return Send(rows, std::move(id), name).get().ToString();
}

std::string Process::Call(std::string_view function, std::string_view args) const {
  return Answer(*compiled, function, args);
}

Lines Process::Rows(std::string_view function, std::string_view args) const {
  return SortedRows(Must(compiled->Execute(function, args)));
}

Topology Yaml(const std::string& text) { return Must(ParseTopologyFile(text, {.path = "t.yaml"})).topology; }

std::string RefusalOn(Machine& machine, const std::string& yaml) try {
  const Process process(machine, Yaml(yaml));
  return "";
} catch (const Error& error) {
  return error.what();
}

Lines Sorted(Lines lines) {
  std::ranges::sort(lines);
  return lines;
}

int64_t Draw(std::mt19937& random, int64_t least, int64_t most) {
  return least + static_cast<int64_t>(random() % (most - least + 1));
}

std::mt19937 Seeded(size_t seed) { return std::mt19937(seed); }

}  // namespace trident::testing
