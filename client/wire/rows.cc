#include "client/wire/rows.h"

#include <google/protobuf/io/coded_stream.h>

#include <span>
#include <utility>
#include <vector>

#include "drpc/v1/drpc.pb.h"
#include "trident/error.h"
#include "trident/internal/memory.h"
#include "trident/text.h"
#include "trident/text/printable.h"

namespace drpc::wire {
namespace {

using trident::Type;
using trident::ValueView;

// The two enums have the same order, but for "any", which is last in one and first in the other.
constexpr int kTypes = v1::Field::Type_ARRAYSIZE;
static_assert(static_cast<int>(Type::kAny) == kTypes - 1 && static_cast<int>(Type::kMap) + 1 == v1::Field::TYPE_MAP);

void Encode(ValueView value, v1::Value& out) {
  switch (value.type()) {
    case Type::kBool:
      return out.set_bool_value(value.as_bool());
    case Type::kInt:
      return out.set_int_value(value.as_int());
    case Type::kDouble:
      return out.set_double_value(value.as_double());
    case Type::kString:
      if (trident::IsUtf8(value.text())) return out.set_string_value(value.text().data(), value.text().size());
      [[fallthrough]];
    case Type::kBytes:
      return out.set_bytes_value(value.text().data(), value.text().size());
    case Type::kList:
    case Type::kMap: {
      v1::List* list = value.type() == Type::kList ? out.mutable_list_value() : out.mutable_map_value();
      for (const ValueView item : value.items()) Encode(item, *list->add_values());
      return;
    }
    default:
      return;
  }
}

ValueView Decode(const v1::Value& value, trident::Arena& arena);

std::span<const ValueView> Decode(const v1::List& list, trident::Arena& arena) {
  const std::span<ValueView> items = arena.AllocateItems(list.values_size());
  for (int i = 0; i < list.values_size(); ++i) items[i] = Decode(list.values(i), arena);
  return items;
}

ValueView Decode(const v1::Value& value, trident::Arena& arena) {
  switch (value.kind_case()) {
    case v1::Value::kBoolValue:
      return value.bool_value();
    case v1::Value::kIntValue:
      return value.int_value();
    case v1::Value::kDoubleValue:
      return value.double_value();
    case v1::Value::kStringValue:
      return value.string_value();
    case v1::Value::kBytesValue:
      return trident::Bytes{value.bytes_value()};
    case v1::Value::kListValue:
      return ValueView::List(Decode(value.list_value(), arena));
    case v1::Value::kMapValue: {
      const std::span<const ValueView> items = Decode(value.map_value(), arena);
      for (size_t key = 0; key < items.size(); key += 2) {
        if (key + 1 == items.size() || !items[key].has_text()) throw trident::Error("a map is not keys and values");
      }
      return ValueView::Map(items);
    }
    default:
      return {};
  }
}

}  // namespace

std::string EncodeRows(const trident::Table& table, size_t limit) {
  v1::Rows head;
  for (const trident::Field& field : table.schema()) {
    v1::Field* added = head.add_fields();
    added->set_name(trident::Printable(field.name));
    added->set_type(static_cast<v1::Field::Type>((static_cast<int>(field.type) + 1) % kTypes));
  }
  // Messages that follow each other parse as one, so only one row at a time need exist as a message.
  std::string encoded;
  v1::Rows one;
  v1::List& cells = *one.add_rows();
  for (size_t row = 0; row < table.size() && encoded.size() <= limit; ++row) {
    cells.Clear();
    for (int field = 0; field < head.fields_size(); ++field) {
      v1::Value& cell = *cells.add_values();
      Encode(table.at(row, field), cell);
      if (cell.has_bytes_value() && head.fields(field).type() == v1::Field::TYPE_STRING) {
        head.mutable_fields(field)->set_type(v1::Field::TYPE_ANY);
      }
    }
    one.AppendToString(&encoded);
  }
  head.AppendToString(&encoded);
  return encoded;
}

absl::StatusOr<trident::Table> DecodeRows(std::string_view encoded) try {
  google::protobuf::Arena messages;
  auto& rows = *google::protobuf::Arena::CreateMessage<v1::Rows>(&messages);
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(encoded.data()),
                                               static_cast<int>(encoded.size()));
  // Each level of a value is two messages.
  input.SetRecursionLimit(4 * trident::kMaxNesting);
  if (!rows.ParseFromCodedStream(&input)) throw trident::Error("they are malformed, or nest too deeply");

  trident::Schema schema;
  for (const v1::Field& field : rows.fields()) {
    const bool known = field.type() > 0 && field.type() < kTypes;
    schema.push_back({field.name(), known ? static_cast<Type>(field.type() - 1) : Type::kAny});
  }
  trident::TableBuilder table(std::move(schema));
  trident::Budget budget;
  trident::Arena arena(budget);
  for (const v1::List& row : rows.rows()) {
    table.Add(Decode(row, arena));
    arena.Clear();
  }
  return std::move(table).Finish();
} catch (const trident::Error& error) {
  return absl::InternalError(std::string("cannot read the reply's rows: ") + error.what());
}

}  // namespace drpc::wire
