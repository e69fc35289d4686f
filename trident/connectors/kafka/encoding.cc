#include "trident/connectors/kafka/encoding.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "trident/connectors/kafka/dialect.h"
#include "trident/functions/times.h"
#include "trident/text/message.h"

namespace trident::kafka {
namespace {

// The most that the protocol adds to a message and its batch.
constexpr size_t kOverheadBytes = 128;

// The key and the value follow it.
struct Frame {
  int64_t timestamp;
  // Negative if there is none.
  int32_t key_size;
  int32_t value_size;
};

size_t FieldNamed(const Schema& schema, const std::string& name) {
  std::vector<std::string> names(schema.size());
  std::ranges::transform(schema, names.begin(), &Field::name);
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  throw Error(Cat("no field ", Quote(name), "; the stream has ", Listed(names), Suggest(name, names)));
}

size_t MostBytes(const KafkaTopic& topic) {
  std::array<char, 32> text{};
  size_t size = text.size();
  Rd().conf_get(Configure(topic).get(), "message.max.bytes", text.data(), &size);
  return std::stoul(text.data()) - kOverheadBytes;
}

// Text and bytes as they are, and any other value as JSON.
std::optional<std::string_view> BytesOf(ValueView value, std::string& scratch) {
  if (value.is_null()) return std::nullopt;
  return value.has_text() ? value.text() : scratch = ToJson(value);
}

}  // namespace

Encoding::Encoding(const KafkaSinkOptions& options, const Schema& schema) : most_bytes_(MostBytes(options.topic)) {
  if (!options.key.empty()) key_ = FieldNamed(schema, options.key);
  if (!options.timestamp.empty()) timestamp_ = FieldNamed(schema, options.timestamp);
  for (const std::string& name : options.fields) fields_.push_back(FieldNamed(schema, name));
  const bool leaves_out = options.format == FileFormat::kLines && schema.size() > 1;
  for (size_t field = 0; options.fields.empty() && field < schema.size(); ++field) {
    if (!leaves_out || (field != key_ && field != timestamp_)) fields_.push_back(field);
  }
  Schema value;
  for (const size_t field : fields_) value.push_back(schema[field]);
  format_ = options.format.value_or(files::FormatFor(value));
  CheckFormat(format_, value.size());
  if (format_ != FileFormat::kLines) encoder_.emplace(format_, value);
}

void Encoding::Append(const Chunk& rows, std::string& bytes) const {
  std::vector<Column> columns(fields_.size());
  std::ranges::transform(fields_, columns.begin(), [&](size_t field) { return rows[field]; });
  std::string lines;
  if (encoder_) encoder_->Append({columns, rows.rows}, lines);
  lines.reserve(lines.size() + kTextPadding);
  std::string_view rest = lines;
  const files::Dialect dialect = DialectOf(format_);
  std::string key_text;
  std::string value_text;
  for (size_t row = 0; row < rows.rows; ++row) {
    const std::optional<std::string_view> key = key_ ? BytesOf(rows[*key_][row], key_text) : std::nullopt;
    std::optional<std::string_view> value;
    if (encoder_) {
      value = rest.substr(0, dialect.quotes ? files::CutRows(rest, dialect, 1, SIZE_MAX).bytes - 1 : rest.find('\n'));
      rest.remove_prefix(value->size() + 1);
    } else {
      value = BytesOf(columns[0][row], value_text);
    }
    if (const size_t size = key.value_or("").size() + value.value_or("").size(); size > most_bytes_) {
      throw Error(Cat("a message of ", size, " bytes is over the limit of ", most_bytes_,
                      "; raise the property `message.max.bytes`, and the topic's `max.message.bytes`"));
    }
    const Frame frame{timestamp_ ? TimestampOf(rows[*timestamp_][row]) : 0,
                      key ? static_cast<int32_t>(key->size()) : -1, value ? static_cast<int32_t>(value->size()) : -1};
    bytes.append(reinterpret_cast<const char*>(&frame), sizeof(frame))
        .append(key.value_or(""))
        .append(value.value_or(""));
  }
}

int64_t Encoding::TimestampOf(ValueView value) {
  if (value.is_null()) return 0;
  std::optional<int64_t> time;
  if (value.type() == Type::kInt) time = value.as_int();
  if (value.type() == Type::kString) time = ReadIsoTime(value);
  // librdkafka would take 0 for the present.
  if (time > 0) return *time;
  throw Error(
      Cat(Describe(value), " is not a timestamp: give epoch milliseconds or ISO 8601, after the start of 1970"));
}

void Encoding::ForEach(std::string_view bytes, const std::function<void(const Message&)>& take) {
  const auto next = [&bytes](int32_t size) -> std::optional<std::string_view> {
    if (size < 0) return std::nullopt;
    return std::exchange(bytes, bytes.substr(size)).substr(0, size);
  };
  while (!bytes.empty()) {
    Frame frame{};
    std::memcpy(&frame, bytes.data(), sizeof(frame));
    bytes.remove_prefix(sizeof(frame));
    take({.key = next(frame.key_size), .value = next(frame.value_size), .timestamp = frame.timestamp});
  }
}

}  // namespace trident::kafka
