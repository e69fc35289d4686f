// The bytes that are stored. If one of these fails, data from an earlier release will be misread: the format needs a
// new number, and docs/state.md the change.
#include <gmock/gmock.h>

#include "tests/streams/rig.h"
#include "trident/data/codec.h"
#include "trident/streams/record.h"

namespace trident::testing {
namespace {

using namespace std::string_literals;

constexpr const char* kMap = R"(
states: {m: {ttl: 200ms}}
functions:
  put: [{map: {in: args, fn: json_rows, out: [k, v]}}, {state_update: {state: m, key: k, in: v, lua: "return v"}}]
  add: [{group_by: args}, {persistent_aggregate: {state: m, fn: count, out: v}}]
)";

TEST(DiskFormat, OfValues) {
  const Value value = Value::List({Value(), true, -65, 1.5, "é", Bytes{"\xFF"}, Value::Map({{"k", 1}})});
  const std::string bytes = "\6\7\0\1\1\2\x81\1\3\0\0\0\0\0\0\xF8\x3F\4\2é\5\1\xFF\7\2\4\1k\2\2"s;
  EXPECT_EQ(Encode(value), bytes);
  EXPECT_EQ(Decode(bytes), value);
  for (size_t size = 0; size < bytes.size(); ++size) EXPECT_THROW(Decode(bytes.substr(0, size)), Error);
  for (const int64_t end : {INT64_MIN, INT64_MAX}) EXPECT_EQ(Decode(Encode(end)), Value(end));
}

TEST(DiskFormat, OfEntriesAndTheCatalog) {
  Machine machine;
  machine.now = 100;
  Process(machine, Yaml(kMap)).Call("put", R"([["a",3],[-0.0,"b"]])");
  const decltype(machine.disk)::element_type expected = {
      {"\0\0\0\0\4\1m"s,
       "\0\0\7\14\4\2id\2\2\4\4keys\2\2\4\6values\2\2\4\11key_names\6\1\4\1k"
       "\4\7kept_by\6\1\4\14count or sum\4\13value_names\6\1\4\5value"s},
      {"\0\0\0\1\3\0\0\0\0\0\0\0\0"s, "\xAC\2\0\4\1b"s},
      {"\0\0\0\1\4\1a"s, "\xAC\2\0\2\6"s}};
  EXPECT_EQ(*machine.disk, expected);
}

std::string RecordBytes(char format) {
  return "\7\42\4\6format\2"s + static_cast<char>(2 * format) +
         "\4\13source_type\4\1t\4\6source\4\1s\4\10position\5\1p\4\6writer\4\1w\4\5sinks\7\2\4\1o\5\1x"
         "\4\7targets\6\1\4\1m\4\4time\2\16\4\3job\1\1\4\5ended\1\0"
         "\4\6intent\7\14\4\5range\5\1r\4\4tick\1\0\4\4last\1\1\4\3now\2\20\4\12idle_since\2\22\4\5skips\6\2\2\6\5\1c"
         "\4\7batches\2\2\4\4read\2\4\4\7written\2\6\4\10filtered\2\10\4\7skipped\2\12\4\4late\2\14"s;
}

TEST(DiskFormat, OfAStreamsRecord) {
  const StreamRecord record{
      .source_type = "t",
      .source = "s",
      .position = "p",
      .writer = "w",
      .sinks = {{"o", "x"}},
      .targets = {"m"},
      .counts = {.batches = 1, .read = 2, .written = 3, .filtered = 4, .skipped = 5, .late = 6},
      .time = 7,
      .job = true,
      .intent = StreamRecord::Intent{.range = "r", .last = true, .now = 8, .idle_since = 9, .skips = {{3, "c"}}}};
  EXPECT_EQ(Encode(record.ToValue()), RecordBytes(1));
  EXPECT_EQ(Encode(StreamRecord::FromValue(Decode(RecordBytes(1))).ToValue()), RecordBytes(1));
  EXPECT_THAT([] { StreamRecord::FromValue(Decode(RecordBytes(2))); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("has format 2, and this drpc knows only format 1")));
}

// Each value after the first `skipped` bytes, as JSON.
std::string Values(std::string_view bytes, size_t skipped) {
  Budget budget;
  Arena arena(budget);
  std::vector<ValueView> values;
  for (bytes.remove_prefix(skipped); !bytes.empty();) values.push_back(ReadValue(bytes, arena));
  return ToJson(ValueView::List(values));
}

TEST(DiskFormat, OfWindowsAndPushedIds) {
  Machine machine;
  {
    Process process(machine, Yaml(R"(
streams:
  s:
    source: {type: push, fields: {k: string, t: int}}
    steps:
      - group_by: k
      - window: {size: 10s, time: t, lateness: 1s, aggregate: {in: t, fn: avg, out: mean}}
)"));
    process.Start();
    EXPECT_EQ(process.Push(R"([["a",12000],["a",13000]])", "first"), "OK");
  }
  Lines stored;
  for (const auto& [key, entry] : *machine.disk) {
    std::string_view values = entry;
    const uint64_t expiry = ReadVarint(values);
    // The record has a random name in it.
    stored.push_back(std::to_string(key[3]) + " " + Values(key, 4) + " " + std::to_string(expiry) + " " +
                     (key.ends_with("stream s") ? "" : Values(values, 0)));
  }
  EXPECT_THAT(
      stored,
      ::testing::ElementsAre(
          R"x(0 ["(records)"] 0 [null,{"id":3,"keys":1,"values":1,"key_names":[],"kept_by":[],"value_names":[]}])x",
          R"x(0 ["(ids pushed to \"s\")"] 0 [null,{"id":4,"keys":1,"values":1,"key_names":[],"kept_by":[],)x"
          R"x("value_names":[]}])x",
          R"x(0 ["(the clock of window 1 of \"s\")"] 0 [null,{"id":2,"keys":0,"values":6,"key_names":[],)x"
          R"x("kept_by":["clock"],"value_names":[]}])x",
          R"x(0 ["(the panes of window 1 of \"s\")"] 0 [null,{"id":1,"keys":3,"values":3,"key_names":[],)x"
          R"x("kept_by":["windows of 10000ms of event time by 1 key string: avg int"],"value_names":[]}])x",
          R"(1 ["a",10000,0] 0 [null,12000,13000,[25000.0,2]])", R"(2 [] 0 [null,12000,13000,20000,1000000,0,[]])",
          R"(3 ["stream s"] 0 )", R"(4 ["first"] 87400000 [null,true])"));
}

}  // namespace
}  // namespace trident::testing
