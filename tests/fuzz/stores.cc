// What comes back from a disk, a database or another process.
#include "client/wire/rows.h"
#include "tests/fuzz/parsers.h"
#include "tests/trident/support.h"
#include "trident/connectors/kafka/position.h"
#include "trident/connectors/sql/postgres_text.h"
#include "trident/data/codec.h"
#include "trident/files.h"
#include "trident/state/items.h"
#include "trident/state/shared/undo.h"

namespace drpc::fuzz {
namespace {

constexpr const char* kJson = R"([1, -300, 2.5, "text", {"a": [null, true]}])";

bool ReadValue(std::string_view input) {
  const std::string written = trident::Encode(trident::Decode(input));
  Require(trident::Encode(trident::Decode(written)) == written, "it reads back changed");
  return true;
}

// A reply that cannot be read is INTERNAL, as in gRPC.
bool ReadRows(std::string_view input) { return wire::DecodeRows(input).ok(); }

std::string SomeRows() {
  const trident::Schema schema = {{"n", trident::Type::kInt}, {"any", trident::Type::kAny}};
  const std::string lines = std::string(R"({"n": 1, "any": )") + kJson + "}\n{\"any\": \"b\"}";
  return wire::EncodeRows(trident::ParseRows(lines, schema, {.format = trident::FileFormat::kJsonl}).value(), SIZE_MAX);
}

bool ReadPosition(std::string_view input) {
  const std::string written = trident::kafka::Position::FromText(input).ToText();
  Require(trident::kafka::Position::FromText(written).ToText() == written, "it reads back changed: " + written);
  return true;
}

bool ReadUndo(std::string_view input) {
  trident::Past past({.version = 1, .stamp = 7});
  const std::string undo(input);
  past.Learn({&undo, 1}, {.version = 2, .stamp = 8});
  return past.Of("counts").Find("key") != nullptr;
}

std::string SomeUndo() {
  std::string undo = trident::BeginUndo(7, 8);
  std::string items;
  for (const char* item : {"key", "value", "new key", ""}) trident::AddItem(item, items);
  trident::AddToUndo("counts", trident::Undone::kKeys, items, undo);
  trident::AddToUndo("other", trident::Undone::kWhole, "", undo);
  return undo;
}

// Accepts a `numeric` that it reads as a number.
bool ReadPostgres(std::string_view input) {
  constexpr unsigned kNumeric = 1700;
  for (const unsigned oid : {16, 20, 25, 701}) trident::sql::PostgresColumn{.oid = oid}.Read(input);
  trident::sql::PostgresColumn column{.oid = kNumeric, .stored = true};
  const trident::ValueView value = column.Read(input);
  Require(value.is_number() || value.text() == input, "it changed a text");
  return value.is_number();
}

}  // namespace

std::vector<Parser> ParsersOfStores() {
  return {
      {"stored", ReadValue, {trident::Encode(trident::testing::ParseJson(kJson))}},
      {"rows", ReadRows, {SomeRows()}},
      {"position", ReadPosition, {"7:cluster 5:lines 1700000000000 2 0 15 9 1 300 0 "}},
      {"undo", ReadUndo, {SomeUndo()}},
      {"postgres", ReadPostgres, {"-12345.6700", "9223372036854775807", "0"}},
  };
}

}  // namespace drpc::fuzz
