// drpc bench
#include <future>
#include <memory>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/command/call_flags.h"
#include "client/command/commands.h"
#include "client/command/latencies.h"
#include "client/command/server_flags.h"

namespace drpc::command {
namespace {

using trident::Clock;

struct BenchFlags {
  CallFlags call;
  ServerFlags server;
  size_t callers = 64;
  std::chrono::nanoseconds duration = std::chrono::seconds(5);
  bool json = false;
};

// Keeps a number of calls in flight: one by blocking, more by starting each from the callback of another.
class Load {
 public:
  Load(const BenchFlags& given, Client& client, trident::Call call)
      : given_(given), client_(client), call_(std::move(call)) {}

  void Run() {
    start_ = Clock::now();
    if (given_.callers == 1) {
      for (Clock::time_point sent = start_; Record(sent, client_.Call(given_.call.function(), NextCall()).status());) {
        sent = last_answer_;
      }
      return;
    }
    callers_left_ = given_.callers;
    for (size_t i = 0; i < given_.callers; ++i) Send(Clock::now());
    finished_.get_future().wait();
  }

  Exit Report() const {
    const double seconds = std::chrono::duration<double>(last_answer_ - start_).count();
    const double rate = static_cast<double>(latencies_.count()) / seconds;
    const double median = latencies_.Microseconds(0.5);
    const double tail = latencies_.Microseconds(0.99);
    const Exit printed = Print(
        given_.json ? absl::StrFormat(R"({"calls_per_second":%.1f,"p50_us":%.1f,"p99_us":%.1f,"errors":%d,"calls":%d})",
                                      rate, median, tail, errors_, latencies_.count())
                    : absl::StrFormat("calls_per_second %.1f\np50_us %.1f\np99_us %.1f\nerrors %d\ncalls %d", rate,
                                      median, tail, errors_, latencies_.count()));
    return errors_ == 0 ? printed : Failed(first_error_);
  }

 private:
  trident::Call NextCall() const {
    return {.args = call_.args, .bytes = call_.bytes, .deadline = given_.call.deadline()};
  }

  void Send(Clock::time_point sent) {
    const auto done = [this, sent](const auto& result) {
      if (Record(sent, result.status())) return Send(last_answer_);
      if (--callers_left_ == 0) finished_.set_value();
    };
    if (call_.bytes || given_.call.deadline() != trident::kNoDeadline) {
      client_.Dispatch(given_.call.function(), NextCall(), done);
    } else {
      client_.ExecuteAsync(given_.call.function(), call_.args, done);
    }
  }

  // Returns whether there is time for another call.
  bool Record(Clock::time_point sent, const absl::Status& status) {
    last_answer_ = Clock::now();
    if (status.ok()) {
      latencies_.Add(last_answer_ - sent);
    } else {
      ++errors_;
      first_error_.Update(status);
    }
    return last_answer_ - start_ < given_.duration;
  }

  const BenchFlags& given_;
  Client& client_;
  trident::Call call_;

  Clock::time_point start_;
  Clock::time_point last_answer_;
  Latencies latencies_;
  uint64_t errors_ = 0;
  absl::Status first_error_;
  size_t callers_left_ = 0;
  std::promise<void> finished_;
};

Exit Bench(const BenchFlags& given) {
  absl::StatusOr<trident::Call> call = given.call.Read();
  if (!call.ok()) return WrongUse(call.status());
  auto client = given.server.MakeClient();
  if (!client.ok()) return WrongUse(client.status());
  // The first call connects, and is not timed.
  call->deadline = given.call.deadline();
  const absl::Status first = (*client)->Call(given.call.function(), *call).status();
  if (absl::IsUnavailable(first)) return Failed(first);

  Load load(given, **client, *std::move(call));
  load.Run();
  // Its thread may still be in the last callback.
  client->reset();
  return load.Report();
}

}  // namespace

void AddBench(flags::Command& program) {
  const auto given = std::make_shared<BenchFlags>();
  flags::Command command = program.Add("bench", "Measures a function's calls a second and their times");
  given->call.AddTo(command);
  given->server.AddTo(command);
  command.Option("--callers", "N", "Calls in flight [64]", flags::IntoNumber(given->callers, 1, 1'000'000));
  command.Option("--seconds", "S", "How long to run [5]", flags::IntoSeconds(given->duration));
  command.Flag("--json", "Prints one JSON object", given->json);
  command.OnRun([given] { return Bench(*given); });
}

}  // namespace drpc::command
