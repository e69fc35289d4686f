// The codec against Protobuf's generated classes.
#include <gtest/gtest.h>

#include <random>

#include "client/wire/messages.h"
#include "client/wire/rows.h"
#include "drpc/v1/drpc.pb.h"

namespace drpc::wire {
namespace {

class WireTest : public testing::Test {
 protected:
  size_t Below(size_t limit) { return random_() % limit; }
  uint64_t Number() { return random_() >> Below(64); }
  std::string Text() {
    std::string text(Below(20) == 0 ? Below(40'000) : Below(200), ' ');
    for (char& c : text) c = static_cast<char>('a' + Below(26));
    return text;
  }

  // In slices of any size, as the network delivers them.
  grpc::ByteBuffer Sliced(const std::string& bytes) {
    std::vector<grpc::Slice> slices;
    for (size_t at = 0; at < bytes.size(); at += slices.back().size()) {
      slices.emplace_back(bytes.substr(at, 1 + Below(300)));
    }
    return {slices.data(), slices.size()};
  }

  v1::CallBatch Batch() {
    v1::CallBatch batch;
    for (size_t left = Below(5); left > 0; --left) {
      v1::StreamCall& call = *batch.add_calls();
      call.set_function(Text());
      *(Below(2) == 0 ? call.mutable_args() : call.mutable_data()) = Text();
      call.set_typed_rows(Below(2) == 0);
      call.set_id(Number());
      call.set_repeat(Below(2) == 0);
      call.set_one_of_several(Below(2) == 0);
      call.set_timeout_us(Number());
    }
    for (size_t left = Below(4); left > 0; --left) batch.add_cancel_ids(Number());
    batch.set_ping(Below(2) == 0);
    return batch;
  }

 private:
  std::mt19937_64 random_{7};
};

template <typename Message>
std::string Normalised(const grpc::ByteBuffer& buffer) {
  grpc::Slice whole;
  Message message;
  EXPECT_TRUE(buffer.DumpToSingleSlice(&whole).ok());
  EXPECT_TRUE(message.ParseFromArray(whole.begin(), static_cast<int>(whole.size())));
  return message.SerializeAsString();
}

// Reads a batch of calls and writes it again. Nothing if it is malformed.
std::optional<grpc::ByteBuffer> Relay(grpc::ByteBuffer message) {
  Reader reader(message);
  Writer writer;
  while (true) {
    Request request;
    const Reader::Item item = reader.Next(request);
    if (item == Reader::Item::kEnd) return writer.Take();
    if (item == Reader::Item::kMalformed) return std::nullopt;
    if (item == Reader::Item::kPing) writer.AddPing();
    if (item == Reader::Item::kCancel) writer.AddCancel(request.id);
    if (item == Reader::Item::kEntry)
      writer.Add(request.function, request.call, request.id, request.timeout_us, request.terms);
  }
}

TEST_F(WireTest, CallsSurviveReadingAndWriting) {
  for (int round = 0; round < 300; ++round) {
    const std::string bytes = Batch().SerializeAsString();
    const std::string unknown_field = "\x78\x05";
    ASSERT_EQ(Normalised<v1::CallBatch>(Relay(Sliced(unknown_field + bytes)).value()), bytes);
  }
}

TEST_F(WireTest, ACutMessageIsMalformedExactlyWhenProtobufSaysSo) {
  for (int round = 0; round < 500; ++round) {
    std::string bytes = Batch().SerializeAsString();
    bytes.resize(Below(2) == 0 ? Below(bytes.size() + 1) : bytes.size() - std::min(Below(9), bytes.size()));
    ASSERT_EQ(Relay(Sliced(bytes)).has_value(), v1::CallBatch().ParseFromString(bytes)) << round;
  }
}

TEST_F(WireTest, RepliesSurviveReadingAndWriting) {
  v1::ReplyBatch batch;
  for (int i = 0; i < 300; ++i) {
    v1::StreamReply& reply = *batch.add_replies();
    reply.set_id(Number());
    if (i % 3 == 0) reply.set_result(Text());
    if (i % 3 == 1) reply.set_data(Text());
    if (i % 3 != 2) continue;
    reply.set_code(1 + Below(16));
    reply.set_message(Text());
    reply.set_send_elsewhere(Below(2) == 0);
    reply.set_not_begun(Below(2) == 0);
  }
  grpc::ByteBuffer message = Sliced(batch.SerializeAsString());
  Reader reader(message);
  Writer writer;
  for (Response response; reader.Next(response) == Reader::Item::kEntry;) writer.Add(std::exchange(response, {}));
  EXPECT_EQ(Normalised<v1::ReplyBatch>(writer.Take()), batch.SerializeAsString());
}

TEST(RowsTest, EveryTypeSurvives) {
  using trident::Type;
  using trident::Value;
  Value deep = 1;
  for (int level = 0; level < trident::kMaxNesting; ++level) deep = Value::List({deep});
  const std::vector<Value> values = {nullptr, true, -5, 2.5, "é", trident::Bytes{"\xff"}, deep, Value::Map({{"k", 1}})};
  trident::TableBuilder builder({{"any"}, {"n", Type::kInt}});
  for (const Value& value : values) builder.Add({value, 3});

  const absl::StatusOr<trident::Table> table = DecodeRows(EncodeRows(std::move(builder).Finish(), 1 << 20));
  ASSERT_EQ(table.status(), absl::OkStatus());
  ASSERT_EQ(table->size(), values.size());
  for (size_t row = 0; row < values.size(); ++row) EXPECT_EQ(table->at(row, 0), values[row]);
  EXPECT_EQ(table->schema()[0].type, Type::kAny);
  EXPECT_EQ(table->schema()[1].name, "n");
  EXPECT_EQ(table->schema()[1].type, Type::kInt);
}

}  // namespace
}  // namespace drpc::wire
