// A source's batches. Each has its partitions in turn, so that a batch which is replayed has its rows in the same
// order.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "trident/connectors/kafka/client.h"
#include "trident/connectors/kafka/messages.h"
#include "trident/source.h"

namespace trident::kafka {

// What the batches of one source share.
struct Origin {
  explicit Origin(KafkaSourceOptions settled) : options(std::move(settled)), decoder(options) {}

  KafkaSourceOptions options;
  Decoder decoder;
};

// The positions before and after a batch, which have the same partitions.
struct Span {
  static Span FromRange(std::string_view range);

  std::string from;
  std::string to;
};

std::unique_ptr<SourceBatch> BatchOfSlices(std::shared_ptr<const Origin> origin, Span span, std::vector<Slice> slices);
// Fetches its messages as it is read, so they need not fit in memory. `context` outlives it.
std::unique_ptr<SourceBatch> BatchOfSpan(std::shared_ptr<const Origin> origin, Span span, const SourceContext& context);

}  // namespace trident::kafka
