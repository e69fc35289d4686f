// The source. Its position is a count of rows and their digest, so it goes on by running the query again and checking
// the rows that it passes over.
#include <sstream>

#include "trident/connectors/sql/database.h"
#include "trident/data/codec.h"
#include "trident/sql.h"
#include "trident/text/message.h"

namespace trident {
namespace sql {
namespace {

constexpr size_t kBlockRows = 4096;
constexpr size_t kBlockBytes = size_t{1} << 20;
constexpr size_t kWaveBytes = size_t{2} << 20;
constexpr size_t kMostBatchBytes = size_t{64} << 20;
// The range of a batch that runs to the end of the result.
constexpr std::string_view kRest = "rest";

struct Position {
  static Position From(std::string_view text) {
    Position position;
    std::istringstream(std::string(text)) >> position.rows >> position.digest;
    return position;
  }

  std::string ToText() const { return Cat(rows, " ", digest); }
  bool operator==(const Position&) const = default;

  uint64_t rows = 0;
  // A sum, as the order of the rows that have been read does not matter.
  uint64_t digest = 0;
};

struct Block {
  Table rows;
  std::vector<BadRow> bad;
};

// `value` as a field of `type` holds it, if it can.
std::optional<ValueView> Converted(ValueView value, Type type, std::string& text) {
  if (value.is_null() || type == Type::kAny || type == value.type()) return value;
  if (type == Type::kDouble && value.type() == Type::kInt) return value.as_number();
  if (type == Type::kBool && (value == 0 || value == 1)) return value == 1;
  if (type == Type::kString && !value.has_text()) return text = ToText(value);
  return std::nullopt;
}

class QuerySource final : public StreamSource {
 public:
  QuerySource(SqlSourceOptions options, const SourceContext& context, Schema schema)
      : options_(std::move(options)),
        context_(context),
        schema_(std::move(schema)),
        at_(Position::From(context.position)),
        fields_(schema_.size()),
        texts_(schema_.size()) {}

  Poll Next(size_t max_rows) override;
  std::unique_ptr<SourceBatch> Replay(std::string_view range) override;

  const Position& at() const { return at_; }

  void Seek(const Position& to) {
    Close();
    at_ = to;
    ended_ = false;
  }

  // That many rows, unless they end or take more memory than that.
  std::vector<Block> Take(size_t rows, size_t most_bytes) {
    if (db_ == nullptr && !ended_) Start();
    std::vector<Block> blocks;
    const uint64_t first = at_.rows;
    const uint64_t first_byte = bytes_;
    while (!ended_ && at_.rows - first < rows && bytes_ - first_byte < most_bytes)
      blocks.push_back(TakeBlock(std::min(kBlockRows, rows - (at_.rows - first))));
    context_.progress.done = at_.rows;
    return blocks;
  }

 private:
  void Close() {
    cursor_ = nullptr;
    db_ = nullptr;
  }

  void Start() {
    db_ = Connect(options_.url, {.stopping = context_.stopping});
    for (names_.clear(); Field & column : db_->Describe(options_.query)) names_.push_back(std::move(column.name));
    for (picks_.clear(); const Field& field : schema_) picks_.push_back(FindColumn(names_, field.name, "the query"));
    row_.resize(names_.size());
    cursor_ = db_->Query(options_.query, options_.parameters);
    const Position resumed = std::exchange(at_, {});
    while (at_.rows < resumed.rows && Advance()) {
      if (context_.stopping()) Output::ThrowStopped();
    }
    Expect(resumed);
  }

  void Expect(const Position& expected) const {
    if (at_ == expected) return;
    throw Error(absl::StatusCode::kFailedPrecondition,
                Cat("the query's result has changed: it no longer starts with the ", Counted(expected.rows, "row"),
                    " that it gave before; run it from its start, and give it an ORDER BY if it has none"));
  }

  bool Advance() {
    ended_ = !cursor_->Next(row_);
    if (ended_) return Close(), false;
    encoded_.clear();
    for (const size_t column : picks_) WriteValue(row_[column], encoded_);
    at_ = {at_.rows + 1, at_.digest + Fingerprint(encoded_)};
    bytes_ += encoded_.size() + picks_.size() * sizeof(ValueView);
    return true;
  }

  Block TakeBlock(size_t rows) {
    TableBuilder table(schema_);
    std::vector<BadRow> bad;
    for (const uint64_t first_byte = bytes_; rows > 0 && bytes_ - first_byte < kBlockBytes && Advance(); --rows) {
      if (std::optional<BadRow> wrong = Pick()) {
        bad.push_back(*std::move(wrong));
      } else {
        table.Add(fields_);
      }
    }
    return {std::move(table).Finish(), std::move(bad)};
  }

  std::optional<BadRow> Pick() {
    for (size_t field = 0; field < schema_.size(); ++field) {
      const ValueView value = row_[picks_[field]];
      if (const auto converted = Converted(value, schema_[field].type, texts_[field])) {
        fields_[field] = *converted;
        continue;
      }
      std::vector<ValueView> entries;
      for (size_t column = 0; column < row_.size(); ++column)
        entries.insert(entries.end(), {names_[column], row_[column]});
      return BadRow{Cat("row ", at_.rows, " of the query"), ValueView::Map(entries),
                    Cat("field ", Quote(schema_[field].name), " holds ", TypeName(schema_[field].type), ", not ",
                        trident::Describe(value), "; use CAST in the query")};
    }
    return std::nullopt;
  }

  const SqlSourceOptions options_;
  const SourceContext& context_;
  const Schema schema_;
  std::unique_ptr<Database> db_;
  std::unique_ptr<Cursor> cursor_;
  Position at_;
  uint64_t bytes_ = 0;
  bool ended_ = false;

  Names names_;
  std::vector<size_t> picks_;  // Each field's column.
  std::vector<ValueView> row_;
  std::vector<ValueView> fields_;
  Names texts_;
  std::string encoded_;
};

class BlockBatch : public SourceBatch {
 public:
  Chunk Read(const Morsel& morsel) final {
    morsel.bad = blocks_[morsel.number].bad;
    return blocks_[morsel.number].rows.chunk();
  }

 protected:
  std::vector<Block> blocks_;
};

// Rows that are in memory.
class SomeRows final : public BlockBatch {
 public:
  SomeRows(std::vector<Block> blocks, const Position& end) : end_(end) { blocks_ = std::move(blocks); }

  void Rewind() override { given_ = false; }
  size_t NextMorsels() override { return std::exchange(given_, true) ? 0 : blocks_.size(); }
  std::string position() const override { return end_.ToText(); }

 private:
  Position end_;
  bool given_ = false;
};

// All that is left, a wave at a time. Each attempt has the result as it is then.
class OtherRows final : public BlockBatch {
 public:
  explicit OtherRows(QuerySource& source) : source_(source), start_(source.at()) {}

  void Rewind() override { source_.Seek(start_); }
  size_t NextMorsels() override {
    blocks_.clear();
    blocks_ = source_.Take(kWholeInput, kWaveBytes);
    return blocks_.size();
  }
  std::string position() const override { return source_.at().ToText(); }
  std::string range() const override { return std::string(kRest); }

 private:
  QuerySource& source_;
  Position start_;
};

StreamSource::Poll QuerySource::Next(size_t max_rows) {
  if (max_rows == kWholeInput) return {.batch = std::make_unique<OtherRows>(*this), .ended = true};
  const uint64_t first = at_.rows;
  std::vector<Block> blocks = Take(max_rows, kMostBatchBytes);
  return {at_.rows == first ? nullptr : std::make_unique<SomeRows>(std::move(blocks), at_), ended_, !ended_};
}

std::unique_ptr<SourceBatch> QuerySource::Replay(std::string_view range) {
  if (range == kRest) return std::make_unique<OtherRows>(*this);
  const Position end = Position::From(range);
  std::vector<Block> blocks = Take(end.rows - at_.rows, SIZE_MAX);
  Expect(end);
  return std::make_unique<SomeRows>(std::move(blocks), end);
}

}  // namespace
}  // namespace sql

SourceSpec SqlSource(SqlSourceOptions options) {
  if (options.query.find('\0') != std::string::npos) throw Error("a query cannot have a zero byte");
  return {.type = "sql",
          .description = Cat("a ", sql::ProductOf(options.url), " query"),
          .schema =
              [options] {
                return options.fields.empty() ? sql::Connect(options.url, {})->Describe(options.query) : options.fields;
              },
          .finite = true,
          .replays = Replays::kIdentical,
          .open = [options = std::move(options)](
                      const SourceContext& context,
                      const Schema& schema) { return std::make_unique<sql::QuerySource>(options, context, schema); }};
}

}  // namespace trident
