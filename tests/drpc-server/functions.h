// Functions for tests to serve, and ways to call them.
#pragma once

#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <functional>
#include <future>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "drpc-server/gateway/function.h"

namespace drpc {

using Result = absl::StatusOr<trident::Reply>;

inline std::string WordCountFile() {
  return std::string(std::getenv("DRPC_SOURCE_DIR")) + "/examples/word-count/topology.yaml";
}

// Answers at once.
inline std::shared_ptr<Function> Inline(std::function<Result(trident::Call&)> answer, bool writes = false) {
  struct InlineFunction : Function {
    bool writes_state() const override { return writes; }
    trident::Cancel Start(trident::Call call, trident::Done done) override {
      done(answer(call));
      return nullptr;
    }
    std::function<Result(trident::Call&)> answer;
    bool writes = false;
  };
  auto function = std::make_shared<InlineFunction>();
  function->answer = std::move(answer);
  function->writes = writes;
  return function;
}

inline std::shared_ptr<Function> Says(const std::string& text) {
  return Inline([text](trident::Call&) { return trident::Reply{text}; });
}

inline std::shared_ptr<Function> Echo() {
  return Inline([](trident::Call& call) { return trident::Reply{std::move(call.args), call.bytes}; });
}

// Holds each call, even a cancelled one, until the test answers it.
class Held : public Function {
 public:
  struct Call {
    void Answer(const std::string& text = "") { std::exchange(done, nullptr)(trident::Reply{text}); }

    trident::Call call;
    trident::Done done;
    // Why it was told to stop.
    std::future<absl::Status> stopped;
  };

  trident::Cancel Start(trident::Call call, trident::Done done) override {
    std::promise<absl::Status> stop;
    const std::lock_guard lock(mutex_);
    calls_.push_back({std::move(call), std::move(done), stop.get_future()});
    started_.notify_all();
    return [stop = std::move(stop)](const absl::Status& why) mutable { stop.set_value(why); };
  }

  // Waits for the next call.
  Call Next() {
    std::unique_lock lock(mutex_);
    started_.wait(lock, [this] { return !calls_.empty(); });
    Call call = std::move(calls_.front());
    calls_.pop_front();
    return call;
  }

 private:
  std::mutex mutex_;
  std::condition_variable started_;
  std::deque<Call> calls_;
};

struct Started {
  std::future<Result> result;
  trident::Cancel cancel;
};

inline Started Start(trident::Dispatcher& dispatcher, std::string_view function, trident::Call call = {}) {
  std::promise<Result> promise;
  Started started{promise.get_future()};
  started.cancel = dispatcher.Dispatch(
      function, std::move(call),
      [promise = std::move(promise)](Result result) mutable { promise.set_value(std::move(result)); });
  return started;
}

inline Result CallOn(trident::Dispatcher& dispatcher, std::string_view function, trident::Call call = {}) {
  return Start(dispatcher, function, std::move(call)).result.get();
}

// "CODE: message".
inline std::string Describe(const absl::Status& status) {
  return status.ToString(absl::StatusToStringMode::kWithNoExtraData);
}
inline std::string Describe(const Result& result) { return result.ok() ? result->text : Describe(result.status()); }
inline std::string Describe(const absl::StatusOr<std::string>& result) {
  return result.ok() ? *result : Describe(result.status());
}

}  // namespace drpc
