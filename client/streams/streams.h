// The streams of one version of a deployment, wherever they run.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "drpc/v1/admin.pb.h"
#include "trident/plan.h"

namespace drpc {

// Start and Stop take turns; the others are safe beside them. Its destructor stops it.
class Streams {
 public:
  // With the number of rows. On any thread; it must not block.
  using Pushed = std::function<void(absl::StatusOr<size_t>)>;

  virtual ~Streams() = default;

  // Starts those that are not running, and waits for the `fixed` ones to end unless `abandoned` says otherwise.
  virtual void Start(const std::function<bool()>& abandoned) = 0;
  // Returns once none can commit any more.
  virtual void Stop() = 0;

  // May take a while to read the text. Before the first Start a push waits; after Stop it is UNAVAILABLE.
  virtual void Push(const v1::PushRequest& request, Pushed done) = 0;
  virtual std::vector<v1::StreamStatus> Describe() const = 0;
};

// Those of a topology that is open in this process. `dispatcher` serves their `call` steps, and must outlive them.
std::unique_ptr<Streams> StreamsOf(trident::CompiledTopology& topology, trident::Dispatcher* dispatcher);

}  // namespace drpc
