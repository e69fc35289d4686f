#include "trident/operators/async.h"

#include "trident/data/content.h"
#include "trident/text/message.h"

namespace trident {
namespace {

using StartRow = std::function<void(Tuple, Promise)>;

class UserAsync final : public AsyncKernel {
 public:
  UserAsync(Lane& lane, size_t in_flight, const StartRow& start) : AsyncKernel(lane, in_flight), start_(start) {}

 private:
  Cancel Start(Tuple row, Promise promise) override {
    start_(row, std::move(promise));
    return nullptr;
  }

  void Accept(const absl::StatusOr<Row>& answer, Output& out) override {
    if (answer->size() != out.width()) {
      throw Error(Cat("the answer has ", Counted(answer->size(), "value"), " for ", Counted(out.width(), "field")));
    }
    for (size_t field = 0; field < out.width(); ++field) out[field].Add(out.arena().Copy((*answer)[field]));
  }

  const StartRow& start_;
};

}  // namespace

Promise::~Promise() {
  if (inbox_ != nullptr) Keep(absl::InternalError("the function dropped its promise without an answer"));
}

void Promise::Keep(absl::StatusOr<Row> values) {
  const std::shared_ptr<Inbox> inbox = std::move(inbox_);
  if (inbox == nullptr) return;
  {
    const std::lock_guard lock(inbox->mutex);
    inbox->answers.emplace_back(row_, std::move(values));
  }
  inbox->wake();
}

AsyncKernel::AsyncKernel(Lane& lane, size_t in_flight)
    : budget_(lane.run().budget()),
      in_flight_(std::max<size_t>(in_flight, 1)),
      inbox_(std::make_shared<Promise::Inbox>()) {
  inbox_->wake = lane.waker();
}

AsyncKernel::~AsyncKernel() {
  for (Pending& pending : pending_) {
    budget_.Refund(pending.charged);
    if (!pending.answer && pending.cancel)
      pending.cancel(absl::CancelledError("the call that made this one has ended"));
  }
}

void AsyncKernel::Receive() {
  std::unique_lock lock(inbox_->mutex);
  auto answers = std::exchange(inbox_->answers, {});
  lock.unlock();
  for (auto& [row, answer] : answers) {
    Pending& pending = pending_[row - first_pending_];
    size_t bytes = 0;
    if (answer.ok()) {
      for (const Value& value : *answer) bytes += ContentBytes(value);
    } else {
      CheckFailure(answer.status());
    }
    budget_.Charge(bytes);
    pending.charged = bytes;
    pending.answer = std::move(answer);
  }
}

Progress AsyncKernel::Process(const Chunk& in, Output& out) {
  while (pending_.size() < in_flight_ && first_pending_ + pending_.size() < in.rows) {
    out.CheckStop();
    const size_t row = first_pending_ + pending_.size();
    pending_.emplace_back().cancel = Start(Tuple(in.columns, row), Promise(inbox_, row));
  }
  Receive();
  for (; !pending_.empty(); pending_.pop_front()) {
    Pending& next = pending_.front();
    if (!next.answer) break;
    Accept(*next.answer, out);
    budget_.Refund(std::exchange(next.charged, 0));
    out.origins().push_back(first_pending_++);
  }
  if (first_pending_ < in.rows) return out.origins().empty() ? Progress::kWaiting : Progress::kMore;
  first_pending_ = 0;
  return Progress::kDone;
}

Function Async(StartRow start, size_t in_flight) {
  return Function(
      {"async", true, [start = std::move(start), in_flight](const Binding& binding) {
         return BoundFunction{
             .types = std::vector(binding.out.size(), Type::kAny),
             .shape = Shape::kMany,
             .make = [start, in_flight](Lane& lane) { return std::make_unique<UserAsync>(lane, in_flight, start); },
             .cost = 64};
       }});
}

}  // namespace trident
