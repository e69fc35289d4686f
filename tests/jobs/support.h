// What the tests of jobs share.
#pragma once

#include <gmock/gmock.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <numeric>

#include "tests/must.h"
#include "tests/trident/support.h"
#include "trident/jobs.h"
#include "trident/topology_file.h"

namespace trident::testing {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

inline std::string CauseOf(const absl::StatusOr<JobStatus>& run) {
  return (run.ok() ? run->cause : run.status()).ToString();
}

inline Topology Parse(std::string_view yaml, const Arguments& arguments = {}) {
  return Must(ParseTopologyFile(yaml, {.path = "t.yaml", .arguments = arguments})).topology;
}

// The field `n`, from 0 up to `count`. `before` hears of each number before it is read.
inline SourceSpec Numbers(int64_t count, std::function<void(int64_t)> before = nullptr) {
  return ItemReader({{"n", Type::kInt}}, [=](const ReaderStart& start) -> ReadItem {
    return [=, item = start.items]() mutable -> Item {
      const auto number = static_cast<int64_t>(item++ * start.partitions + start.partition);
      if (number >= count) return {};
      if (before) before(number);
      return Row{number};
    };
  });
}

inline std::vector<int64_t> UpTo(int64_t count) {
  std::vector<int64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

// Keeps the rows that are committed to its sinks.
class Written {
 public:
  SinkSpec Sink() {
    return ItemWriter([this](const Table& rows, const BatchInfo& /*chunk*/) {
      const std::lock_guard lock(mutex_);
      tables_.push_back(rows);
    });
  }

  // Of the first field.
  std::vector<int64_t> Sorted() const {
    const std::lock_guard lock(mutex_);
    std::vector<int64_t> numbers;
    for (const Table& table : tables_) {
      for (size_t row = 0; row < table.size(); ++row) numbers.push_back(table.at(row, 0).as_int());
    }
    std::ranges::sort(numbers);
    return numbers;
  }

  const std::vector<Table>& tables() const { return tables_; }

 private:
  mutable std::mutex mutex_;
  std::vector<Table> tables_;
};

// A source of numbers that gives a row only when it is allowed to, and otherwise waits as a stream does.
class Tap {
 public:
  SourceSpec Source(int64_t count) {
    SourceSpec source = Numbers(count);
    source.open = [this, open = source.open](const SourceContext& context, const Schema& schema) {
      return std::make_unique<Gated>(*this, context, open(context, schema));
    };
    return source;
  }

  // Returns once that many more chunks have been taken, and someone has asked for the next.
  void Let(size_t chunks) {
    std::unique_lock lock(mutex_);
    allowed_ += chunks;
    dry_ = false;
    Wake();
    changed_.wait(lock, [this] { return dry_; });
  }

  void Open() {
    const std::lock_guard lock(mutex_);
    allowed_ = SIZE_MAX;
    Wake();
  }

 private:
  class Gated final : public StreamSource {
   public:
    Gated(Tap& tap, const SourceContext& context, std::unique_ptr<StreamSource> rows)
        : tap_(tap), context_(context), rows_(std::move(rows)) {
      const std::lock_guard lock(tap_.mutex_);
      tap_.readers_.push_back(&context_);
    }

    ~Gated() override {
      const std::lock_guard lock(tap_.mutex_);
      std::erase(tap_.readers_, &context_);
    }

    Poll Next(size_t max_rows) override {
      const std::lock_guard lock(tap_.mutex_);
      tap_.dry_ = tap_.allowed_ == 0;
      tap_.changed_.notify_all();
      if (tap_.dry_) return {};
      --tap_.allowed_;
      return rows_->Next(max_rows);
    }

   private:
    Tap& tap_;
    const SourceContext& context_;
    std::unique_ptr<StreamSource> rows_;
  };

  void Wake() {
    for (const SourceContext* reader : readers_) reader->wake();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<const SourceContext*> readers_;
  size_t allowed_ = 0;
  bool dry_ = false;
};

inline std::unique_ptr<Jobs> Serve(const Topology& topology, JobsOptions options = {}) {
  if (!options.log) options.log = [](std::string_view /*line*/) {};
  std::unique_ptr<Jobs> jobs = Must(Jobs::Open(std::move(options)));
  jobs->Define(topology);
  jobs->Activate();
  return jobs;
}

inline JobStatus Finish(Jobs& jobs, const JobRequest& request) {
  return Must(jobs.Await(Must(jobs.Start(request)).id));
}

inline std::vector<std::string> StatesOf(const JobStatus& run) {
  std::vector<std::string> states;
  states.reserve(run.steps.size());
  for (const StepStatus& step : run.steps) states.push_back(step.name + " " + std::string(NameOf(step.state)));
  return states;
}

}  // namespace trident::testing
