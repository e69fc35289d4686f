#include "trident/data/json_reader.h"

#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "trident/column.h"
#include "trident/text/message.h"

namespace trident {
namespace {

using simdjson::dom::array;
using simdjson::dom::element;
using simdjson::dom::element_type;
using simdjson::dom::object;

static_assert(kTextPadding >= simdjson::SIMDJSON_PADDING);

// The pages of its buffers that the parser touches, for each byte of a document dense with values.
constexpr size_t kParserBytesPerByte = 8;

// simdjson's own count stops at 2^24 - 1.
template <typename Container>
size_t SizeOf(Container container) {
  if (container.size() < 0xFFFFFF) return container.size();
  size_t size = 0;
  for (auto item = container.begin(); item != container.end(); ++item) ++size;
  return size;
}

ValueView ToValue(element json, Arena& arena) {
  switch (json.type()) {
    case element_type::STRING:
      return arena.CopyText(json.get_string().value_unsafe());
    case element_type::INT64:
      return json.get_int64().value_unsafe();
    case element_type::DOUBLE:
      return json.get_double().value_unsafe();
    case element_type::UINT64:
      throw Error(Cat("the JSON number ", json.get_uint64().value_unsafe(), " overflows a 64-bit int"));
    case element_type::BOOL:
      return json.get_bool().value_unsafe();
    case element_type::ARRAY: {
      const array values = json.get_array().value_unsafe();
      const std::span<ValueView> items = arena.AllocateItems(SizeOf(values));
      ValueView* item = items.data();
      for (const element value : values) *item++ = ToValue(value, arena);
      return ValueView::List(items);
    }
    case element_type::OBJECT: {
      const object members = json.get_object().value_unsafe();
      const std::span<ValueView> items = arena.AllocateItems(2 * SizeOf(members));
      ValueView* item = items.data();
      for (const auto [key, value] : members) {
        *item++ = arena.CopyText(key);
        *item++ = ToValue(value, arena);
      }
      return ValueView::Map(items);
    }
    default:
      return {};
  }
}

}  // namespace

bool IsUtf8(std::string_view text) {
  // The vector code takes longer to start than a word takes to read.
  if (text.size() <= 16 && std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return true;
  return simdjson::validate_utf8(text.data(), text.size());
}

JsonPath::JsonPath(std::string_view text) : whole(text) {
  if (text == "$" || text.starts_with("$.") || text.starts_with("$[")) text.remove_prefix(1);
  while (!text.empty()) {
    const size_t end = std::min(text.find_first_of(".[]"), text.size());
    if (end != 0) steps.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
}

size_t JsonPath::IndexOf(std::string_view step) {
  size_t index = 0;
  const auto [end, error] = std::from_chars(step.begin(), step.end(), index);
  return error == std::errc() && end == step.end() ? index : SIZE_MAX;
}

struct JsonReader::Document {
  simdjson::dom::parser parser;
  element root;
  std::optional<std::pair<array::iterator, array::iterator>> rows;
  size_t row_number = 0;
};

JsonReader::JsonReader(Budget& budget) : budget_(budget), document_(std::make_unique<Document>()) {
  // The parser counts the document itself as a level.
  if (document_->parser.allocate(0, kMaxNesting + 1) != simdjson::SUCCESS) throw std::bad_alloc();
}

JsonReader::~JsonReader() { budget_.Refund(charged_); }

void JsonReader::Parse(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (const size_t needed = text.size() * kParserBytesPerByte; needed > charged_) {
    budget_.Charge(needed - charged_);
    charged_ = needed;
  }
  document_->rows.reset();
  const simdjson::error_code error = document_->parser.parse(text.data(), text.size(), false).get(document_->root);
  if (error == simdjson::DEPTH_ERROR) {
    throw Error(absl::StatusCode::kResourceExhausted, Cat("JSON nests deeper than the limit of ", kMaxNesting));
  }
  if (error != simdjson::SUCCESS) throw Error(Cat(Quote(text), " is not JSON: ", simdjson::error_message(error)));
}

ValueView JsonReader::Root(Arena& arena) const { return ToValue(document_->root, arena); }

ValueView JsonReader::At(const JsonPath& path, Arena& arena) const {
  element found;
  if (document_->root.at_key(path.whole).get(found) == simdjson::SUCCESS) return ToValue(found, arena);
  found = document_->root;
  for (const std::string& step : path.steps) {
    auto child = found.is_array() ? found.at(JsonPath::IndexOf(step)) : found.at_key(step);
    if (child.get(found) != simdjson::SUCCESS) return {};
  }
  return ToValue(found, arena);
}

bool JsonReader::NextRow(std::span<ValueView> row, Arena& arena) {
  array values;
  if (!document_->rows) {
    if (document_->root.get(values) != simdjson::SUCCESS) {
      throw Error(Cat("the JSON is ", Describe(Root(arena)), ", not an array of arrays"));
    }
    document_->rows.emplace(values.begin(), values.end());
    document_->row_number = 0;
  }
  auto& [next, end] = *document_->rows;
  if (next == end) return false;
  const size_t number = ++document_->row_number;
  if ((*next).get(values) != simdjson::SUCCESS) {
    throw Error(Cat("JSON row ", number, " is ", Describe(ToValue(*next, arena)), ", not an array"));
  }
  if (values.size() != row.size()) {
    throw Error(
        Cat("JSON row ", number, " has ", Counted(values.size(), "value"), " for ", Counted(row.size(), "field")));
  }
  ValueView* field = row.data();
  for (const element value : values) *field++ = ToValue(value, arena);
  ++next;
  return true;
}

}  // namespace trident
