// A reader, a processor and a writer of items, as a source, two steps and a sink.
#include "trident/jobs.h"

namespace trident {
namespace {

class ItemBatch final : public SourceBatch {
 public:
  ItemBatch(std::unique_ptr<SourceBatch> rows, std::vector<BadRow> bad)
      : rows_(std::move(rows)), bad_(std::move(bad)) {}

  void Rewind() override {
    rows_->Rewind();
    bad_given_ = bad_.empty();
  }

  // The bad rows are a morsel of their own, before all others.
  size_t NextMorsels() override {
    giving_bad_ = !std::exchange(bad_given_, true);
    return giving_bad_ ? 1 : rows_->NextMorsels();
  }

  Chunk Read(const Morsel& morsel) override {
    if (!giving_bad_) return rows_->Read(morsel);
    morsel.bad = bad_;
    return {morsel.out.view(), 0};
  }

  std::string position() const override { return rows_->position(); }

 private:
  std::unique_ptr<SourceBatch> rows_;
  std::vector<BadRow> bad_;
  bool bad_given_ = false;
  bool giving_bad_ = false;
};

class Reader final : public StreamSource {
 public:
  Reader(std::function<ReadItem(const ReaderStart&)> open, const SourceContext& context, const Schema& schema)
      : open_(std::move(open)),
        context_(context),
        schema_(schema),
        items_(context.position.empty() ? 0 : std::stoull(context.position)) {}

  Poll Next(size_t max_rows) override {
    const uint64_t before = items_;
    std::unique_ptr<SourceBatch> batch = Take(max_rows);
    return {items_ == before ? nullptr : std::move(batch), ended_, true};
  }

  std::unique_ptr<SourceBatch> Replay(std::string_view range) override {
    return Take(std::stoull(std::string(range)) - items_);
  }

 private:
  std::unique_ptr<SourceBatch> Take(uint64_t most) {
    if (!read_) read_ = open_({items_, context_.partition, context_.partitions});
    TableBuilder rows(schema_);
    std::vector<BadRow> bad;
    std::vector<ValueView> values;
    for (; most > 0 && !ended_; --most) {
      if (context_.stopping()) Output::ThrowStopped();
      Item item = read_();
      if (const Row* row = std::get_if<Row>(&item)) {
        values.assign(row->begin(), row->end());
        rows.Add(values);
      }
      if (BadRow* row = std::get_if<BadRow>(&item)) bad.push_back(std::move(*row));
      ended_ = std::holds_alternative<std::monostate>(item);
      if (!ended_) ++items_;
    }
    return std::make_unique<ItemBatch>(BatchOf(std::move(rows).Finish(), std::to_string(items_)), std::move(bad));
  }

  std::function<ReadItem(const ReaderStart&)> open_;
  const SourceContext& context_;
  const Schema& schema_;
  ReadItem read_;
  uint64_t items_;
  bool ended_ = false;
};

class Writer final : public StreamSink {
 public:
  Writer(std::function<void(const Table&, const BatchInfo&)> write, Schema schema)
      : write_(std::move(write)), schema_(std::move(schema)) {}

  void Begin(const BatchInfo& batch) override {
    batch_ = batch;
    batch_.writer = writer_ = batch.writer;
    rows_.emplace(schema_);
  }

  void Write(const Chunk& rows) override {
    std::vector<ValueView> values(schema_.size());
    for (size_t row = 0; row < rows.rows; ++row) {
      for (size_t field = 0; field < values.size(); ++field) values[field] = rows[field][row];
      rows_->Add(values);
    }
  }

  std::string Commit() override {
    if (const Table rows = std::move(*rows_).Finish(); rows.size() != 0) write_(rows, batch_);
    return "";
  }

 private:
  std::function<void(const Table&, const BatchInfo&)> write_;
  Schema schema_;
  BatchInfo batch_;
  std::string writer_;
  std::optional<TableBuilder> rows_;
};

}  // namespace

SourceSpec ItemReader(Schema schema, std::function<ReadItem(const ReaderStart&)> open) {
  return {.type = "reader",
          .description = "a reader",
          .schema = [schema = std::move(schema)] { return schema; },
          .finite = true,
          .replays = Replays::kIdentical,
          .divides = true,
          .open = [open = std::move(open)](
                      const SourceContext& context,
                      const Schema& compiled) { return std::make_unique<Reader>(open, context, compiled); }};
}

std::function<Stream(const Stream&)> ItemProcessor(Fields in, Function process, Fields out) {
  return [in = std::move(in), process = std::move(process), out = std::move(out)](const Stream& rows) {
    return rows.Map(in, process, out).Filter(out.empty() ? out : Fields{out[0]}, NotNull());
  };
}

SinkSpec ItemWriter(std::function<void(const Table&, const BatchInfo&)> write, Delivery delivery) {
  return {.description = "a writer",
          .delivery = delivery,
          .open = [write = std::move(write)](const SinkContext& /*context*/, const Schema& schema) {
            return std::make_unique<Writer>(write, schema);
          }};
}

}  // namespace trident
