#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "trident/execution/run.h"
#include "trident/function.h"

namespace trident {

// Where other threads leave their answers for a lane. It outlives the run if they do.
struct Promise::Inbox {
  Waker wake;
  std::mutex mutex;  // Guards `answers`.
  std::vector<std::pair<size_t, absl::StatusOr<Row>>> answers;
};

// A step that starts something for each row and makes that row's fields from the answer, in the order of the rows. Its
// shape is kMany, since it hands rows on while later ones are still under way.
class AsyncKernel : public Kernel {
 public:
  AsyncKernel(Lane& lane, size_t in_flight);
  // Cancels what is still under way.
  ~AsyncKernel() override;

  Progress Process(const Chunk& in, Output& out) final;

 private:
  struct Pending {
    Cancel cancel;
    std::optional<absl::StatusOr<Row>> answer;
    size_t charged = 0;
  };

  virtual Cancel Start(Tuple row, Promise promise) = 0;
  // Adds one value to each column.
  virtual void Accept(const absl::StatusOr<Row>& answer, Output& out) = 0;
  // Throws if this failure is sure to fail the call, so that it need not wait for earlier rows.
  virtual void CheckFailure(const absl::Status& failure) { throw Error(failure); }

  void Receive();

  Budget& budget_;
  const size_t in_flight_;
  std::shared_ptr<Promise::Inbox> inbox_;
  std::deque<Pending> pending_;
  size_t first_pending_ = 0;
};

}  // namespace trident
