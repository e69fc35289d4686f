#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "trident/execution/run.h"
#include "trident/function.h"
#include "trident/metrics/current_trace.h"

namespace trident::internal {
namespace {

// The thread fills one block while a second waits and the lanes use a third. It is not one of a pool's, since it waits
// for lanes that may need those.
class Relay final : public Kernel {
 public:
  Relay(std::unique_ptr<Kernel> kernel, Lane& lane) : kernel_(std::move(kernel)), lane_(lane) {}

  ~Relay() override {
    if (!thread_.joinable()) return;
    {
      const std::lock_guard lock(mutex_);
      abandoned_ = true;
    }
    taken_.notify_one();
    thread_.join();
  }

  Progress Process(const Chunk& in, Output& out) override {
    if (!thread_.joinable()) {
      if (!IsOneLongText(in)) return kernel_->Process(in, out);
      Start(in, out);
    }
    return Take(out);
  }

 private:
  enum class Ready : uint8_t { kNothing, kBlock, kLastBlock };

  bool IsOneLongText(const Chunk& in) const {
    const EngineOptions& options = lane_.run().options();
    return in.rows == 1 && FirstText(in, 0).size() >= 16 * options.morsel_rows && lane_.index() == 0 &&
           options.threads > 1;
  }

  void Start(const Chunk& in, Output& out) {
    Run& run = lane_.run();
    std::vector<Type> types(out.width());
    for (size_t field = 0; field < out.width(); ++field) types[field] = out[field].type();
    filling_ = run.NewOutput(types);
    waiting_ = run.NewOutput(types);
    filling_->WhenFull(2 * run.options().threads * run.options().morsel_rows, [this] {
      if (!HandOn(Ready::kBlock)) Output::ThrowStopped();
    });
    wake_ = lane_.waker();
    thread_ = std::thread([this, in] {
      const TraceScope scope(lane_.run().call().trace);
      try {
        kernel_->Process(in, *filling_);
      } catch (...) {
        failure_ = std::current_exception();
      }
      HandOn(Ready::kLastBlock);
    });
  }

  // Returns false if nobody will take it.
  bool HandOn(Ready block) {
    {
      std::unique_lock lock(mutex_);
      taken_.wait(lock, [this] { return ready_ == Ready::kNothing || abandoned_; });
      if (abandoned_) return false;
      waiting_->SwapRows(*filling_);
      ready_ = block;
    }
    wake_();
    return true;
  }

  Progress Take(Output& out) {
    std::unique_lock lock(mutex_);
    const Ready ready = std::exchange(ready_, Ready::kNothing);
    if (ready == Ready::kNothing) return Progress::kWaiting;
    out.SwapRows(*waiting_);
    lock.unlock();
    taken_.notify_one();
    if (ready == Ready::kBlock) return Progress::kMore;
    thread_.join();
    filling_.reset();
    waiting_.reset();
    if (failure_ != nullptr) std::rethrow_exception(failure_);
    return Progress::kDone;
  }

  const std::unique_ptr<Kernel> kernel_;
  Lane& lane_;
  std::thread thread_;
  Waker wake_;
  std::unique_ptr<Output> filling_;
  std::exception_ptr failure_;

  std::mutex mutex_;  // Guards the rest.
  std::condition_variable taken_;
  std::unique_ptr<Output> waiting_;
  Ready ready_ = Ready::kNothing;
  bool abandoned_ = false;
};

}  // namespace

std::unique_ptr<Kernel> Relayed(std::unique_ptr<Kernel> kernel, Lane& lane) {
  return std::make_unique<Relay>(std::move(kernel), lane);
}

}  // namespace trident::internal
