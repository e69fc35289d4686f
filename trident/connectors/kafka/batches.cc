#include "trident/connectors/kafka/batches.h"

#include <algorithm>
#include <optional>

#include "trident/connectors/kafka/reader.h"
#include "trident/connectors/kafka/start.h"

namespace trident::kafka {
namespace {

class Batch : public SourceBatch {
 public:
  Batch(std::shared_ptr<const Origin> origin, Span span, std::vector<Slice> slices = {})
      : origin_(std::move(origin)), span_(std::move(span)), slices_(std::move(slices)) {}

  Chunk Read(const Morsel& morsel) final { return origin_->decoder.Decode(slices_[morsel.number], morsel); }
  std::string position() const final { return span_.to; }
  std::string range() const final { return files::Record(span_.from, span_.to); }

 protected:
  std::shared_ptr<const Origin> origin_;
  Span span_;
  std::vector<Slice> slices_;
};

class Fetched final : public Batch {
 public:
  using Batch::Batch;

  void Rewind() override { given_ = false; }
  size_t NextMorsels() override { return std::exchange(given_, true) ? 0 : slices_.size(); }
  bool empty() const override { return slices_.empty(); }

 private:
  bool given_ = false;
};

class Fetching final : public Batch {
 public:
  Fetching(std::shared_ptr<const Origin> origin, Span span, const SourceContext& context)
      : Batch(std::move(origin), std::move(span)), context_(context) {}

  void Rewind() override { reader_.reset(); }

  size_t NextMorsels() override {
    if (!reader_) Open();
    slices_.clear();
    for (auto& [number, partition] : reader_->partitions()) {
      while (!partition.finished()) {
        reader_->Fill();
        while (partition.buffered() != 0) partition.Take(SIZE_MAX, kNoEnd);
        partition.HandOver(slices_);
        if (!slices_.empty()) return slices_.size();
        if (!partition.finished()) reader_->Await();
      }
    }
    return 0;
  }

 private:
  void Open() {
    const std::string& topic = origin_->options.topic.name;
    Offsets from = Position::FromText(span_.from).topics[topic];
    Position to = Position::FromText(span_.to);
    const Offsets& until = to.topics[topic];
    std::erase_if(from, [&](const auto& start) { return until.at(start.first) == start.second; });
    reader_.emplace(origin_->options, context_, Room(from.size()));
    if (from.empty()) return;
    const Extent extent = Extent::Of(reader_->client(), [&](int32_t partition) { return until.contains(partition); });
    CheckCluster(to, reader_->client(), origin_->options.topic);
    extent.CheckReaches(until, origin_->options.topic);
    CheckLandmark(to.landmarks[topic], reader_->client(), origin_->options.topic);
    extent.PassDeleted(from, origin_->options, context_);
    reader_->Start(from, until);
  }

  const SourceContext& context_;
  std::optional<Reader> reader_;
};

// A batch that was cut off is finished from its own topic, though a new version may read another.
std::shared_ptr<const Origin> OriginOf(const Span& span, std::shared_ptr<const Origin> origin) {
  Position from = Position::FromText(span.from);
  for (const auto& [topic, until] : Position::FromText(span.to).topics) {
    if (until == from.topics[topic] || topic == origin->options.topic.name) continue;
    KafkaSourceOptions options = origin->options;
    options.topic.name = topic;
    return std::make_shared<const Origin>(std::move(options));
  }
  return origin;
}

}  // namespace

Span Span::FromRange(std::string_view range) {
  files::RecordReader reader(range);
  return {.from = reader.Text(), .to = reader.Text()};
}

std::unique_ptr<SourceBatch> BatchOfSlices(std::shared_ptr<const Origin> origin, Span span, std::vector<Slice> slices) {
  std::ranges::sort(slices, {},
                    [](const Slice& slice) { return std::pair(slice.messages->partition(), slice.entries[0].offset); });
  return std::make_unique<Fetched>(std::move(origin), std::move(span), std::move(slices));
}

std::unique_ptr<SourceBatch> BatchOfSpan(std::shared_ptr<const Origin> origin, Span span,
                                         const SourceContext& context) {
  origin = OriginOf(span, std::move(origin));
  return std::make_unique<Fetching>(std::move(origin), std::move(span), context);
}

}  // namespace trident::kafka
