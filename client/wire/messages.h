// The messages of drpc.proto, straight to and from gRPC's buffers. Unlike the generated classes, this copies a large
// argument once when reading and never when writing, makes no object for each entry of a batch, and leaves invalid
// UTF-8 for the gateway to refuse by name.
#pragma once

#include <google/protobuf/io/coded_stream.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/wire/terms.h"
#include "trident/call.h"

namespace drpc::wire {

// The header, sent at once, by which a server says that a new stream will be served, and its longest argument.
inline constexpr const char* kMaxArgsBytes = "drpc-max-args-bytes";
// The trailer that is to Execute what StreamReply.send_elsewhere is to a stream.
inline constexpr const char* kSendElsewhere = "drpc-send-elsewhere";
// The trailer of every failure of Execute that is the server's own answer: "no" for StreamReply.not_begun, else "yes".
inline constexpr const char* kBegun = "drpc-begun";
// The trailer that is StreamReply.request_id, and the header that stands in for ExecuteRequest.traceparent.
inline constexpr const char* kRequestId = "x-request-id";
inline constexpr const char* kTraceparent = "traceparent";

// The most that Protobuf can frame, less room for the rest of a message.
inline constexpr size_t kMaxPayloadBytes = size_t{2000} << 20;

// Longer timeouts are cut to this, so that no deadline overflows the clock.
inline constexpr std::chrono::seconds kLongestTimeout = std::chrono::years(100);

// An ExecuteRequest or a StreamCall.
struct Request {
  std::string function;
  trident::Call call;
  uint64_t id = 0;
  uint64_t timeout_us = 0;
  Terms terms;
  // The size of a field that was too long to keep, or 0.
  size_t skipped_bytes = 0;
};

// An ExecuteResponse or a StreamReply.
struct Response {
  // The numbers are those of the fields.
  enum class Kind : uint8_t { kText = 1, kBytes = 2, kRows = 3, kError = 7 };

  Kind kind = Kind::kText;
  std::string payload;
  absl::StatusCode code = absl::StatusCode::kOk;
  uint64_t id = 0;
  bool send_elsewhere = false;
  bool not_begun = false;
  std::string request_id;
};

absl::StatusOr<trident::Reply> ToResult(Response&& response);

// An ExecuteRequest with those terms. It shares the other's bytes.
grpc::ByteBuffer WithTerms(const grpc::ByteBuffer& request, Terms terms);

// Reads one message, which must be valid and outlive the reader.
class Reader {
 public:
  enum class Item : uint8_t { kEnd, kEntry, kCancel, kPing, kMalformed };

  explicit Reader(grpc::ByteBuffer& message, size_t max_args_bytes = kMaxPayloadBytes);

  // The whole message. False if it is malformed.
  bool Read(Request& request);
  bool Read(Response& response);

  // The next entry of a batch, into one that is new. kCancel sets only the id.
  Item Next(Request& request);
  Item Next(Response& response);

 private:
  template <typename Entry>
  Item ReadEntry(Entry& entry);
  bool ReadSize(int& size);
  bool ReadBytes(std::string& bytes, size_t& skipped, size_t limit, size_t padding);
  bool ReadFlag(bool& flag);
  bool ReadTrace(trident::Trace& trace);
  bool Skip(uint32_t tag);
  bool AtLimit() const { return input_.BytesUntilLimit() == 0; }

  grpc::ProtoBufferReader slices_;
  google::protobuf::io::CodedInputStream input_;
  size_t max_args_bytes_;
  // Where the packed list of ids that is being read ends.
  int cancels_end_ = 0;
};

// Builds one message after another.
class Writer {
 public:
  // The whole message. A large payload is moved from.
  void Write(std::string_view function, trident::Call&& call);
  void Write(Response&& response);

  // An entry of a batch.
  void Add(std::string_view function, const trident::Call& call, uint64_t id, uint64_t timeout_us, Terms terms);
  void Add(Response&& response);
  void AddCancel(uint64_t id);
  // In a batch of replies it is the pong.
  void AddPing();

  size_t size() const { return sealed_bytes_ + tail_.size(); }
  grpc::ByteBuffer Take();

 private:
  void Append(std::string&& payload);
  void SealTail();

  std::vector<grpc::Slice> sealed_;
  size_t sealed_bytes_ = 0;
  std::string tail_;
};

}  // namespace drpc::wire
