#include "trident/connectors/kafka/messages.h"

#include <algorithm>
#include <numeric>

#include "trident/connectors/files/cells.h"
#include "trident/connectors/files/piece.h"
#include "trident/connectors/kafka/dialect.h"
#include "trident/streams/bad_rows.h"
#include "trident/text/message.h"

namespace trident::kafka {
namespace {

constexpr size_t kUsualBytes = 128;

std::shared_ptr<const files::Layout> LayoutOf(const KafkaSourceOptions& options) {
  const size_t width = options.fields.size();
  files::Layout layout{.name = options.topic.name,
                       .format = *options.format,
                       .schema = options.fields,
                       .dialect = DialectOf(*options.format),
                       .columns = std::vector<size_t>(width),
                       .least_cells = width,
                       .most_cells = width,
                       .arrays = true};
  std::iota(layout.columns.begin(), layout.columns.end(), 0);
  return std::make_shared<const files::Layout>(std::move(layout));
}

}  // namespace

Messages::Messages(const KafkaSourceOptions& options, int32_t partition, size_t expected)
    : options_(options), partition_(partition) {
  entries_.reserve(std::min(expected, kEnoughBytes / kUsualBytes));
  values_.reserve(std::min(expected * kUsualBytes, kEnoughBytes + 32 * kUsualBytes));
  keys_.reserve(1);
}

void Messages::Add(const rd_kafka_message_t& message) {
  const bool has_value = message.payload != nullptr;
  if (!has_value && options_.key.empty()) return;
  const bool json = options_.format == FileFormat::kJsonl;
  std::string_view value = json ? "{}" : "";
  if (has_value) value = {static_cast<const char*>(message.payload), message.len};
  while (options_.format != FileFormat::kLines && value.ends_with('\n')) value.remove_suffix(1);
  const std::span key(static_cast<const char*>(message.key), options_.key.empty() ? 0 : message.key_len);

  entries_.push_back({message.offset, Rd().message_timestamp(&message, nullptr), static_cast<uint32_t>(values_.size()),
                      static_cast<uint32_t>(value.size()), static_cast<uint32_t>(keys_.size()),
                      static_cast<uint32_t>(key.size()), message.key != nullptr, has_value});
  keys_.append(key);
  char* const copy = values_.Extend(value.size() + 1);
  *std::ranges::copy(value, copy).out = '\n';
  // JSON may be spread over lines, and reads a carriage return as it does a newline.
  if (json && value.find('\n') != std::string_view::npos) std::replace(copy, copy + value.size(), '\n', '\r');
}

Decoder::Decoder(const KafkaSourceOptions& options) : layout_(LayoutOf(options)), schema_(options.fields) {
  const auto add = [this](const std::string& name, Extra extra, Type type) {
    if (name.empty()) return;
    if (std::ranges::count(schema_, name, &Field::name) != 0) throw Error(Cat("two fields are named ", Quote(name)));
    schema_.push_back({name, type});
    extras_.push_back(extra);
  };
  add(options.key, Extra::kKey, Type::kAny);
  add(options.timestamp, Extra::kTimestamp, Type::kInt);
  add(options.partition, Extra::kPartition, Type::kInt);
  add(options.offset, Extra::kOffset, Type::kInt);
}

Chunk Decoder::Decode(const Slice& slice, const Morsel& morsel) const {
  std::span<const Messages::Entry> entries = slice.entries;
  Kept kept;
  if (!(layout_->format == FileFormat::kLines ? ViewAll(slice, morsel) : ParseAll(slice, morsel))) {
    morsel.out.Clear();
    entries = kept = DecodeEach(slice, morsel);
  }
  AddExtras(*slice.messages, entries, morsel);
  return {morsel.out.view(), entries.size()};
}

bool Decoder::ViewAll(const Slice& slice, const Morsel& morsel) const {
  if (files::IsConverted(schema_[0].type) || !IsUtf8(slice.messages->lines(slice.entries))) return false;
  ValueView* next = morsel.out[0].Extend<ValueView>(slice.entries.size());
  for (const Messages::Entry& entry : slice.entries) {
    *next++ = entry.has_value ? ValueView(slice.messages->value(entry)) : ValueView();
  }
  return true;
}

bool Decoder::ParseAll(const Slice& slice, const Morsel& morsel) const {
  const std::string_view text = slice.messages->lines(slice.entries);
  const size_t count = slice.entries.size();
  // A line of JSON is one row at most, but a stray quote or newline would join or split rows of cells.
  if (files::HasCells(layout_->format)) {
    const files::Cut cut = files::CutRows(text, layout_->dialect, SIZE_MAX, SIZE_MAX);
    const bool a_line_each = static_cast<size_t>(std::ranges::count(text, '\n')) == count;
    if (!a_line_each || cut.rows != count || cut.bytes != text.size()) return false;
  }
  std::vector<BadRow> bad;
  return files::Parse({nullptr, text, count, count, 1, layout_}, morsel.wanted, morsel.out, bad).rows == count;
}

Decoder::Kept Decoder::DecodeEach(const Slice& slice, const Morsel& morsel) const {
  std::vector<Type> types(layout_->schema.size());
  std::ranges::transform(layout_->schema, types.begin(), &Field::type);
  Budget unlimited;
  Columns scratch(types, unlimited);
  const Messages& messages = *slice.messages;
  Kept kept;
  for (const Messages::Entry& entry : slice.entries) {
    try {
      if (!entry.has_value) {
        for (size_t field = 0; field < types.size(); ++field) morsel.out[field].Add(ValueView());
      } else if (layout_->format == FileFormat::kLines) {
        morsel.out[0].Add(LineOf(messages.value(entry)));
      } else if (!ParseOne(messages.lines({&entry, 1}), morsel, scratch)) {
        continue;
      }
      kept.push_back(entry);
    } catch (const Error& error) {
      morsel.bad.push_back({Cat(layout_->name, "[", messages.partition(), "]@", entry.offset),
                            TextOrBytes(messages.value(entry)), error.what()});
    }
  }
  return kept;
}

ValueView Decoder::LineOf(std::string_view text) const {
  const Field& field = schema_[0];
  const ValueView value = TextOrBytes(text);
  if (field.type == Type::kAny) return value;
  if (value.type() == Type::kBytes) throw Error("the message is not UTF-8; a field of the type `any` takes bytes");
  if (field.type == Type::kString) return value;
  if (const std::optional<ValueView> converted = files::Convert(text, field.type, false)) return *converted;
  throw Error(files::Misfit(field, value));
}

bool Decoder::ParseOne(std::string_view line, const Morsel& morsel, Columns& scratch) const {
  if (!IsUtf8(line)) throw Error("the message is not UTF-8");
  const files::Cut cut = files::CutRows(line, layout_->dialect, SIZE_MAX, SIZE_MAX);
  if (cut.bytes != line.size()) throw Error("a quote in the message is not closed");
  if (cut.rows > 1) throw Error(Cat("a message is one row, but this has ", cut.rows));
  if (cut.rows == 0) return false;
  scratch.Clear();
  std::vector<BadRow> bad;
  const Chunk row = files::Parse({nullptr, line, 1, cut.lines, 1, layout_}, morsel.wanted, scratch, bad);
  if (!bad.empty()) throw Error(bad[0].cause);
  for (size_t field = 0; field < row.columns.size(); ++field) {
    if (morsel.wanted[field]) morsel.out[field].Add(morsel.out.arena().Copy(row[field][0]));
  }
  return true;
}

void Decoder::AddExtras(const Messages& messages, std::span<const Messages::Entry> entries,
                        const Morsel& morsel) const {
  size_t field = layout_->schema.size();
  for (const Extra extra : extras_) {
    ColumnBuilder& column = morsel.out[field];
    if (!morsel.wanted[field++]) continue;
    for (const Messages::Entry& entry : entries) {
      if (extra == Extra::kKey) {
        column.Add(entry.has_key ? TextOrBytes(messages.key(entry)) : ValueView());
      } else if (extra == Extra::kTimestamp) {
        column.Add(entry.timestamp >= 0 ? ValueView(entry.timestamp) : ValueView());
      } else {
        column.Add(extra == Extra::kOffset ? entry.offset : messages.partition());
      }
    }
  }
}

}  // namespace trident::kafka
