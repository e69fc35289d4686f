#include "client/wire/messages.h"

#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <array>
#include <utility>

#include "client/wire/rows.h"
#include "drpc/v1/drpc.pb.h"
#include "trident/column.h"
#include "trident/trace.h"

namespace drpc::wire {
namespace {

using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedOutputStream;

constexpr uint32_t Number(int field) { return field << 3 | WireFormatLite::WIRETYPE_VARINT; }
constexpr uint32_t Sized(int field) { return field << 3 | WireFormatLite::WIRETYPE_LENGTH_DELIMITED; }
constexpr uint32_t Sized(Response::Kind kind) { return Sized(static_cast<int>(kind)); }

constexpr uint32_t kEntry = Sized(v1::CallBatch::kCallsFieldNumber);
constexpr uint32_t kCancel = Number(v1::CallBatch::kCancelIdsFieldNumber);
constexpr uint32_t kPackedCancels = Sized(v1::CallBatch::kCancelIdsFieldNumber);
constexpr uint32_t kPing = Number(v1::CallBatch::kPingFieldNumber);
static_assert(kPing == Number(v1::ReplyBatch::kPongFieldNumber));
constexpr uint32_t kFunction = Sized(v1::StreamCall::kFunctionFieldNumber);
constexpr uint32_t kArgs = Sized(v1::StreamCall::kArgsFieldNumber);
constexpr uint32_t kData = Sized(v1::StreamCall::kDataFieldNumber);
constexpr uint32_t kTypedRows = Number(v1::StreamCall::kTypedRowsFieldNumber);
constexpr uint32_t kId = Number(v1::StreamCall::kIdFieldNumber);
constexpr uint32_t kTimeout = Number(v1::StreamCall::kTimeoutUsFieldNumber);
constexpr uint32_t kRepeat = Number(v1::StreamCall::kRepeatFieldNumber);
constexpr uint32_t kOneOfSeveral = Number(v1::StreamCall::kOneOfSeveralFieldNumber);
constexpr uint32_t kNotBegun = Number(v1::StreamReply::kNotBegunFieldNumber);
constexpr uint32_t kTrace = Sized(v1::StreamCall::kTraceparentFieldNumber);
constexpr uint32_t kRequest = Sized(v1::StreamReply::kRequestIdFieldNumber);
constexpr uint32_t kCode = Number(v1::StreamReply::kCodeFieldNumber);
constexpr uint32_t kElsewhere = Number(v1::StreamReply::kSendElsewhereFieldNumber);

// From this size on, a payload is handed to gRPC rather than copied.
constexpr size_t kLargePayload = size_t{16} << 10;
// A traceparent or a request id that is longer is passed over.
constexpr size_t kLongestTag = 512;

// A few tags, each with a number, a length or a short text.
class Head {
 public:
  Head& Put(uint32_t tag, uint64_t value) {
    bytes_[size_] = static_cast<uint8_t>(tag);
    size_ = CodedOutputStream::WriteVarint64ToArray(value, &bytes_[size_ + 1]) - bytes_.data();
    return *this;
  }
  Head& PutIfSet(uint32_t tag, uint64_t value) { return value == 0 ? *this : Put(tag, value); }
  Head& Put(Terms terms) {
    return PutIfSet(kRepeat, terms.repeat ? 1 : 0).PutIfSet(kOneOfSeveral, terms.one_of_several ? 1 : 0);
  }
  Head& PutText(uint32_t tag, std::string_view text) {
    if (text.empty()) return *this;
    Put(tag, text.size());
    size_ += text.copy(reinterpret_cast<char*>(&bytes_[size_]), text.size());
    return *this;
  }

  size_t size() const { return size_; }
  void AppendTo(std::string& out) const { out.append(reinterpret_cast<const char*>(bytes_.data()), size_); }

 private:
  std::array<uint8_t, 112> bytes_;
  size_t size_ = 0;
};

// What comes between a call's function and its argument.
Head HeadOf(const trident::Call& call, uint64_t id, uint64_t timeout_us, Terms terms) {
  Head head;
  head.Put(terms).PutIfSet(kId, id).PutIfSet(kTimeout, timeout_us).PutIfSet(kTypedRows, call.typed_rows ? 1 : 0);
  if (call.trace.parent_id != 0) head.PutText(kTrace, trident::TraceparentOf(call.trace));
  return head.Put(call.bytes ? kData : kArgs, call.args.size());
}

}  // namespace

absl::StatusOr<trident::Reply> ToResult(Response&& response) {
  if (response.code != absl::StatusCode::kOk) {
    absl::Status failure(response.code, response.payload);
    trident::SetRequestId(failure, response.request_id);
    return failure;
  }
  if (response.kind != Response::Kind::kRows) {
    return trident::Reply{.text = std::move(response.payload), .bytes = response.kind == Response::Kind::kBytes};
  }
  absl::StatusOr<trident::Table> rows = DecodeRows(response.payload);
  if (!rows.ok()) return rows.status();
  return trident::Reply{.rows = *std::move(rows)};
}

grpc::ByteBuffer WithTerms(const grpc::ByteBuffer& request, Terms terms) {
  std::string fields;
  Head().Put(terms).AppendTo(fields);
  std::vector<grpc::Slice> slices;
  if (fields.empty() || !request.Dump(&slices).ok()) return request;
  slices.emplace_back(fields);
  return {slices.data(), slices.size()};
}

Reader::Reader(grpc::ByteBuffer& message, size_t max_args_bytes)
    : slices_(&message), input_(&slices_), max_args_bytes_(max_args_bytes) {
  input_.PushLimit(static_cast<int>(std::min<size_t>(message.Length(), std::numeric_limits<int>::max() - 1)));
}

bool Reader::ReadSize(int& size) { return input_.ReadVarintSizeAsInt(&size) && size <= input_.BytesUntilLimit(); }

bool Reader::ReadFlag(bool& flag) {
  uint64_t value = 0;
  const bool read = input_.ReadVarint64(&value);
  flag = value != 0;
  return read;
}

bool Reader::ReadTrace(trident::Trace& trace) {
  std::string text;
  size_t skipped = 0;
  const bool read = ReadBytes(text, skipped, kLongestTag, 0);
  trident::ReadTraceparent(text, trace);
  return read;
}

bool Reader::Skip(uint32_t tag) { return WireFormatLite::SkipField(&input_, tag); }

bool Reader::ReadBytes(std::string& bytes, size_t& skipped, size_t limit, size_t padding) {
  int left = 0;
  if (!ReadSize(left)) return false;
  bytes.clear();
  if (std::cmp_greater(left, limit)) {
    skipped = left;
    return input_.Skip(left);
  }
  bytes.reserve(left + padding);
  while (left > 0) {
    const void* data = nullptr;
    int size = 0;
    if (!input_.GetDirectBufferPointer(&data, &size)) return false;
    size = std::min(size, left);
    bytes.append(static_cast<const char*>(data), size);
    input_.Skip(size);
    left -= size;
  }
  return true;
}

bool Reader::Read(Request& request) {
  for (bool ok = true; ok;) {
    if (AtLimit()) return true;
    switch (const uint32_t tag = input_.ReadTag()) {
      case kFunction:
        ok = ReadBytes(request.function, request.skipped_bytes, std::max(max_args_bytes_, kLargePayload), 0);
        break;
      case kArgs:
      case kData:
        request.call.bytes = tag == kData;
        ok = ReadBytes(request.call.args, request.skipped_bytes, max_args_bytes_, trident::kTextPadding);
        break;
      case kTypedRows:
        ok = ReadFlag(request.call.typed_rows);
        break;
      case kId:
        ok = input_.ReadVarint64(&request.id);
        break;
      case kRepeat:
        ok = ReadFlag(request.terms.repeat);
        break;
      case kOneOfSeveral:
        ok = ReadFlag(request.terms.one_of_several);
        break;
      case kTrace:
        ok = ReadTrace(request.call.trace);
        break;
      case kTimeout:
        ok = input_.ReadVarint64(&request.timeout_us);
        break;
      default:
        ok = Skip(tag);
    }
  }
  return false;
}

bool Reader::Read(Response& response) {
  size_t skipped = 0;
  uint32_t code = 0;
  for (bool ok = true; ok;) {
    if (AtLimit()) return skipped == 0;
    switch (const uint32_t tag = input_.ReadTag()) {
      case Sized(Response::Kind::kText):
      case Sized(Response::Kind::kBytes):
      case Sized(Response::Kind::kRows):
      case Sized(Response::Kind::kError):
        response.kind = static_cast<Response::Kind>(WireFormatLite::GetTagFieldNumber(tag));
        ok = ReadBytes(response.payload, skipped, kMaxPayloadBytes, 0);
        break;
      case kId:
        ok = input_.ReadVarint64(&response.id);
        break;
      case kCode:
        ok = input_.ReadVarint32(&code);
        response.code = static_cast<absl::StatusCode>(code);
        break;
      case kNotBegun:
        ok = ReadFlag(response.not_begun);
        break;
      case kRequest:
        ok = ReadBytes(response.request_id, skipped, kLongestTag, 0);
        break;
      case kElsewhere:
        ok = ReadFlag(response.send_elsewhere);
        break;
      default:
        ok = Skip(tag);
    }
  }
  return false;
}

template <typename Entry>
Reader::Item Reader::ReadEntry(Entry& entry) {
  int size = 0;
  if (!ReadSize(size)) return Item::kMalformed;
  const auto outer = input_.PushLimit(size);
  if (!Read(entry)) return Item::kMalformed;
  input_.PopLimit(outer);
  return Item::kEntry;
}

Reader::Item Reader::Next(Request& request) {
  while (!AtLimit()) {
    const uint32_t tag = input_.CurrentPosition() < cancels_end_ ? kCancel : input_.ReadTag();
    if (tag == kEntry) return ReadEntry(request);
    if (tag == kCancel) return input_.ReadVarint64(&request.id) ? Item::kCancel : Item::kMalformed;
    if (tag == kPing) return Skip(tag) ? Item::kPing : Item::kMalformed;
    int size = 0;
    if (!(tag == kPackedCancels ? ReadSize(size) : Skip(tag))) return Item::kMalformed;
    cancels_end_ = input_.CurrentPosition() + size;
  }
  return Item::kEnd;
}

Reader::Item Reader::Next(Response& response) {
  while (!AtLimit()) {
    const uint32_t tag = input_.ReadTag();
    if (tag == kEntry) return ReadEntry(response);
    if (!Skip(tag)) return Item::kMalformed;
  }
  return Item::kEnd;
}

void Writer::Write(std::string_view function, trident::Call&& call) {
  Head().Put(kFunction, function.size()).AppendTo(tail_);
  tail_ += function;
  HeadOf(call, 0, 0, {}).AppendTo(tail_);
  Append(std::move(call.args));
}

void Writer::Write(Response&& response) {
  Head().Put(Sized(response.kind), response.payload.size()).AppendTo(tail_);
  Append(std::move(response.payload));
}

void Writer::Add(std::string_view function, const trident::Call& call, uint64_t id, uint64_t timeout_us, Terms terms) {
  const Head head = HeadOf(call, id, timeout_us, terms);
  const size_t size = 1 + WireFormatLite::LengthDelimitedSize(function.size()) + head.size() + call.args.size();
  Head().Put(kEntry, size).Put(kFunction, function.size()).AppendTo(tail_);
  tail_ += function;
  head.AppendTo(tail_);
  tail_ += call.args;
}

void Writer::Add(Response&& response) {
  Head head;
  head.PutIfSet(kId, response.id).PutIfSet(kCode, static_cast<uint64_t>(response.code));
  head.PutIfSet(kNotBegun, response.not_begun ? 1 : 0).PutText(kRequest, response.request_id);
  head.PutIfSet(kElsewhere, response.send_elsewhere ? 1 : 0).Put(Sized(response.kind), response.payload.size());
  Head().Put(kEntry, head.size() + response.payload.size()).AppendTo(tail_);
  head.AppendTo(tail_);
  Append(std::move(response.payload));
}

void Writer::AddCancel(uint64_t id) { Head().Put(kCancel, id).AppendTo(tail_); }

void Writer::AddPing() { Head().Put(kPing, 1).AppendTo(tail_); }

void Writer::Append(std::string&& payload) {
  if (payload.size() < kLargePayload) {
    tail_ += payload;
    return;
  }
  SealTail();
  sealed_bytes_ += payload.size();
  auto* owned = new std::string(std::move(payload));
  sealed_.emplace_back(owned->data(), owned->size(), [](void* text) { delete static_cast<std::string*>(text); }, owned);
}

void Writer::SealTail() {
  if (tail_.empty()) return;
  sealed_.emplace_back(tail_);
  sealed_bytes_ += tail_.size();
  tail_.clear();
}

grpc::ByteBuffer Writer::Take() {
  if (sealed_.empty()) {
    const grpc::Slice whole(tail_);
    tail_.clear();
    return {&whole, 1};
  }
  SealTail();
  sealed_bytes_ = 0;
  const std::vector<grpc::Slice> slices = std::exchange(sealed_, {});
  return {slices.data(), slices.size()};
}

}  // namespace drpc::wire
