#include <algorithm>
#include <optional>

#include "trident/connectors/kafka/batches.h"
#include "trident/connectors/kafka/group.h"
#include "trident/connectors/kafka/reader.h"
#include "trident/connectors/kafka/start.h"
#include "trident/text/message.h"

namespace trident {
namespace kafka {
namespace {

// A job's chunk has its full number of rows unless that is very much, but a stream's batch may end anywhere.
constexpr size_t kMostChunkBytes = size_t{256} << 20;
constexpr size_t kMostBatchBytes = size_t{16} << 20;

class Source final : public StreamSource {
 public:
  Source(std::shared_ptr<const Origin> origin, const SourceContext& context)
      : origin_(std::move(origin)),
        options_(origin_->options),
        context_(context),
        position_(Position::FromText(context.position)),
        given_(context.position) {}

  ~Source() override { context_.progress.lag = -1; }

  Poll Next(size_t max_rows) override {
    if (ended_) return {.ended = true};
    if (!reader_ || grown()) {
      reader_.emplace(options_, context_, Room(context_.partitions));
      extent_ = Settle(position_, reader_->client(), options_, context_);
      if (!options_.follow && max_rows == kWholeInput) return {.batch = TakeAll(), .ended = true};
      // A client's limits cannot be changed, and it took one to count the partitions.
      const Room room(extent_.partitions);
      if (room.parts != reader_->room().parts) reader_.emplace(options_, context_, room);
      reader_->Start(offsets(), options_.follow ? Offsets() : extent_.ends);
      // Where `latest` was must be stored before any row, or a restart would find it elsewhere.
      if (options_.follow && position_.ToText() != given_) return {.batch = ToBatch({})};
    }
    std::vector<Slice> slices = Take(max_rows);
    ended_ = finished();
    return {.batch = ToBatch(std::move(slices)),
            .ended = ended_,
            .backlog = AnyPartition([](const Partition& partition) { return partition.buffered() != 0; }),
            .ask_at = context_.now() + (grown() ? 0 : options_.discover.count())};
  }

  std::unique_ptr<SourceBatch> Replay(std::string_view range) override {
    Span span = Span::FromRange(range);
    reader_.reset();
    position_ = Position::FromText(span.to);
    given_ = span.to;
    return BatchOfSpan(origin_, std::move(span), context_);
  }

  std::optional<size_t> waiting() override {
    if (!reader_ || !options_.follow) return std::nullopt;
    reader_->Fill();
    ShowProgress();
    if (AnyPartition(std::mem_fn(&Partition::behind))) return std::nullopt;
    size_t count = 0;
    for (const auto& [number, partition] : reader_->partitions()) count += partition.buffered();
    return count;
  }

 private:
  Offsets& offsets() { return position_.topics[options_.topic.name]; }

  bool AnyPartition(const std::function<bool(const Partition&)>& test) {
    return std::ranges::any_of(reader_->partitions(), [&](const auto& entry) { return test(entry.second); });
  }

  bool grown() const { return options_.follow && !context_.member && reader_->partitions_seen() > extent_.partitions; }

  bool finished() {
    return !options_.follow && !AnyPartition([](const Partition& partition) { return !partition.finished(); });
  }

  std::vector<Slice> Take(size_t max_rows) {
    std::vector<Slice> slices;
    size_t bytes = 0;
    for (size_t rows = 0; rows < max_rows && bytes < (context_.job ? kMostChunkBytes : kMostBatchBytes);) {
      reader_->Fill();
      const size_t known = slices.size();
      rows += reader_->TakeInTimeOrder(max_rows - rows, slices);
      for (const Slice& slice : std::span(slices).subspan(known)) bytes += slice.messages->lines(slice.entries).size();
      if (options_.follow ? slices.size() == known || !AnyPartition(std::mem_fn(&Partition::behind)) : finished())
        break;
      if (slices.size() == known) reader_->Await();
    }
    return slices;
  }

  // Null if the position has not moved.
  std::unique_ptr<SourceBatch> ToBatch(std::vector<Slice> slices) {
    Span span{.from = position_.ToText()};
    Landmark& landmark = position_.landmarks[options_.topic.name];
    // librdkafka reads on in a topic that was made again while it was not fetching.
    bool due = reader_->TakeSurvey();
    for (const auto& [number, partition] : reader_->partitions()) {
      const bool first = std::exchange(offsets()[number], partition.next()) == 0 && partition.next() != 0;
      due = due || (first && landmark.OffsetOf(number) == 0);
    }
    if (due) KeepLandmark(landmark, offsets(), context_.now(), reader_->client(), options_.topic);
    span.to = position_.ToText();
    ShowProgress();
    if (std::exchange(given_, span.to) == span.to || (ended_ && slices.empty())) return nullptr;
    return BatchOfSlices(origin_, std::move(span), std::move(slices));
  }

  std::unique_ptr<SourceBatch> TakeAll() {
    reader_.reset();
    ended_ = true;
    Span span{.from = position_.ToText()};
    offsets() = extent_.ends;
    span.to = position_.ToText();
    return BatchOfSpan(origin_, std::move(span), context_);
  }

  void ShowProgress() {
    uint64_t lag = 0;
    uint64_t done = 0;
    for (const auto& [number, partition] : reader_->partitions()) {
      lag += partition.lag();
      done += partition.next() - extent_.earliest.at(number);
    }
    context_.progress.lag = static_cast<int64_t>(lag);
    context_.progress.done = done;
    context_.progress.total = options_.follow ? 0 : done + lag;
  }

  std::shared_ptr<const Origin> origin_;
  const KafkaSourceOptions& options_;
  const SourceContext& context_;
  // After the last batch, with any partitions that have been found since.
  Position position_;
  // That of the last batch.
  std::string given_;
  Extent extent_;
  std::optional<Reader> reader_;
  bool ended_ = false;
};

}  // namespace
}  // namespace kafka

SourceSpec KafkaSource(KafkaSourceOptions options) {
  if (options.fields.empty() && options.format.value_or(FileFormat::kLines) != FileFormat::kLines) {
    throw Error("a topic has no header, so give the `fields` of its messages");
  }
  if (options.fields.empty()) options.fields = {{"line", Type::kString}};
  if (!options.format) options.format = files::FormatFor(options.fields);
  kafka::CheckFormat(*options.format, options.fields.size());
  kafka::Check(options.topic);
  if (options.start < kKafkaEarliest) throw Error("`start` is before 1970");
  if (options.discover.count() <= 0) throw Error("`discover` is at least 1ms");

  const auto origin = std::make_shared<const kafka::Origin>(std::move(options));
  const KafkaSourceOptions& settled = origin->options;
  SourceSpec spec{
      .type = "kafka",
      .description = kafka::TitleOf(settled.topic),
      .schema = [origin] { return origin->decoder.schema(); },
      .finite = !settled.follow,
      .replays = Replays::kIdentical,
      .rereads = settled.start != kKafkaLatest,
      .divides = !settled.follow,
      .open = [origin](const SourceContext& context,
                       const Schema& /*schema*/) { return std::make_unique<kafka::Source>(origin, context); },
      .common = files::Record(settled.topic.name, settled.group),
  };
  if (settled.group.empty() || !settled.follow) return spec;
  spec.join = [origin](GroupContext context) { return kafka::Join({origin, &origin->options}, std::move(context)); };
  return spec;
}

}  // namespace trident
