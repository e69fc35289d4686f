#include "trident/partition_persist.h"

#include "trident/api/blueprint.h"
#include "trident/own/row_batch.h"
#include "trident/own/staging.h"
#include "trident/text/message.h"

namespace trident {
namespace {

using Update = std::function<StagedUpdate(const BatchInfo&, std::span<const Tuple>)>;

class Updating final : public Staging {
 public:
  Updating(const Place& place, const Update& update, bool even_if_empty)
      : Staging(place),
        update_(update),
        width_(place.out.size()),
        even_if_empty_(even_if_empty),
        rows_(run_.budget()) {}

 private:
  std::function<void()> Stage(const Attempt& attempt, const Chunk& rows) override {
    if (rows.rows == 0 && !even_if_empty_) return nullptr;
    rows_.clear();
    for (size_t row = 0; row < rows.rows; ++row) rows_.push_back({rows.columns, row});
    StagedUpdate staged = update_(attempt, {rows_.data(), rows_.size()});
    std::vector<ValueView> values;
    for (const Row& row : staged.new_values) {
      if (row.size() != width_) {
        throw Error(Cat("the update returned ", Counted(row.size(), "value"), " for ", Counted(width_, "field")));
      }
      values.assign(row.begin(), row.end());
      CheckText(ValueView::List(values));
      Emit(values);
    }
    return std::move(staged.commit);
  }

  const Update& update_;
  const size_t width_;
  const bool even_if_empty_;
  Buffer<Tuple> rows_;
};

}  // namespace

Assembly PartitionPersist(const std::string& name, Delivery delivery, Fields in, Update update, Fields out) {
  const auto make = [update = std::move(update), delivery](const Staging::Place& place) {
    return std::make_unique<Updating>(place, update, delivery == Delivery::kOpaque);
  };
  const StagingStep step{"the store " + Quote(name), delivery, std::vector(out.size(), Type::kAny), make};
  const auto build = [step, in = std::move(in), out = std::move(out)](Graph& graph, std::span<const Flow> flows) {
    if (step.delivery == Delivery::kResumable) throw Error("only a StreamSink can be resumable");
    const Flow results = AddStaging(graph, flows[0].Only(in), step);
    return Flow().With(results.node, out, results.ids);
  };
  return [build](const Stream& stream) { return Definition::Add({&stream, 1}, "partition_persist", build); };
}

Assembly PartitionPersist(const std::string& name, Delivery delivery, Fields in,
                          std::function<void(const BatchInfo&, std::span<const Tuple>)> write) {
  const auto update = [write = std::move(write)](const BatchInfo& batch, std::span<const Tuple> rows) {
    return StagedUpdate{.commit = [&write, &batch, rows] { write(batch, rows); }};
  };
  return [persist = PartitionPersist(name, delivery, std::move(in), update, {})](const Stream& stream) {
    persist(stream);
    return stream;
  };
}

}  // namespace trident
