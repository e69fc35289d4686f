#include "trident/polled_source.h"

#include <algorithm>
#include <iterator>

#include "trident/own/row_batch.h"
#include "trident/text/message.h"

namespace trident {
namespace {

// A job asks for its whole input as the largest number, to which users could add nothing.
constexpr size_t kMostFetched = 65'536;

class Polled final : public StreamSource {
 public:
  Polled(std::string description, Fetch fetch, PolledSourceOptions options, const SourceContext& context,
         const Schema& schema)
      : description_(std::move(description)),
        fetch_(std::move(fetch)),
        options_(std::move(options)),
        context_(context),
        schema_(schema),
        position_(context.position) {}

  Poll Next(size_t max_rows) override {
    bool found = FetchMore(max_rows);
    if (!found) return {.ended = options_.finite, .ask_at = context_.now() + options_.poll_every.count()};
    while (options_.finite && found && rows_.size() < max_rows) found = FetchMore(max_rows);
    const bool full = rows_.size() >= max_rows;
    return {Take(), !found, full};
  }

  std::unique_ptr<SourceBatch> Replay(std::string_view range) override {
    const size_t rows = std::stoull(std::string(range));
    for (bool found = true; found && rows_.size() < rows;) found = FetchMore(rows);
    if (rows_.size() != rows) {
      throw Error(absl::StatusCode::kFailedPrecondition, Cat(description_, " must give a batch of ",
                                                             Counted(rows, "row"), " again, but gives ", rows_.size()));
    }
    return Take();
  }

 private:
  // Returns whether it found rows, or moved on without any.
  bool FetchMore(size_t max_rows) try {
    Fetched fetched = fetch_(position_, std::min(max_rows - rows_.size(), kMostFetched));
    const bool moved = !fetched.position.empty() && fetched.position != position_;
    if (!moved && !fetched.rows.empty() && options_.replays >= Replays::kOpaque) {
      throw Error("it gave rows but no new position, so they would come again");
    }
    if (moved) position_ = std::move(fetched.position);
    std::ranges::move(fetched.rows, std::back_inserter(rows_));
    return moved || !fetched.rows.empty();
  } catch (...) {
    throw Error(CurrentFailure(description_));
  }

  std::unique_ptr<SourceBatch> Take() {
    std::unique_ptr<SourceBatch> batch = BatchOfRows(std::exchange(rows_, {}), schema_, description_, position_);
    if (!options_.committed) return batch;
    batch->end = [this, position = position_](const absl::Status& outcome) {
      try {
        if (outcome.ok()) options_.committed(position);
      } catch (...) {
        context_.log(std::string(CurrentFailure(description_ + ", after a commit").message()));
      }
    };
    return batch;
  }

  const std::string description_;
  Fetch fetch_;
  const PolledSourceOptions options_;
  const SourceContext& context_;
  const Schema& schema_;
  std::string position_;
  std::vector<Row> rows_;
};

}  // namespace

SourceSpec PolledSource(const std::string& name, Schema schema, Fetch fetch, PolledSourceOptions options) {
  if (options.poll_every.count() <= 0) throw Error("`poll_every` is at least 1ms");
  const std::string description = "the source " + Quote(name);
  return {.type = "own " + name,
          .description = description,
          .schema = [schema = std::move(schema)] { return schema; },
          .finite = options.finite,
          .replays = options.replays,
          .rereads = options.replays >= Replays::kOpaque,
          .open =
              [description, fetch = std::move(fetch), options = std::move(options)](const SourceContext& context,
                                                                                    const Schema& compiled) {
                return std::make_unique<Polled>(description, fetch, options, context, compiled);
              }};
}

}  // namespace trident
