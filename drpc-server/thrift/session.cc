#include "drpc-server/thrift/session.h"

#include <arpa/inet.h>
#include <thrift/TApplicationException.h>
#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TVirtualTransport.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "drpc-server/gateway/failure.h"
#include "trident/text.h"

namespace drpc::thrift {
namespace {

namespace apache = ::apache::thrift;
using namespace std::string_view_literals;

constexpr size_t kLengthBytes = 4;
// What a frame may hold beside its long string.
constexpr size_t kEnvelopeBytes = 4096;
// Enough of a frame for its method, its sequence number and a request's id.
constexpr size_t kStartBytes = 64;
constexpr size_t kUsualAnswerBytes = 128;

// A SASL message is a status byte, a length and that many bytes. No frame starts as this one does.
constexpr std::string_view kSaslStart = "\1\0\0\0\5PLAIN"sv;
constexpr size_t kLongestCredentials = 4096;
constexpr char kSaslBad = 3;
constexpr char kSaslComplete = 5;

size_t ReadLength(std::string_view bytes) {
  uint32_t length = 0;
  std::memcpy(&length, bytes.data(), kLengthBytes);
  return ntohl(length);
}

// Fills in the length that stands at `at`, before the rest of `bytes`.
void SetLength(std::string& bytes, size_t at) {
  const uint32_t length = htonl(bytes.size() - at - kLengthBytes);
  std::memcpy(&bytes[at], &length, kLengthBytes);
}

tcp::Output SaslAnswer(char status, std::string_view text) {
  tcp::Output output{.head = std::string(1 + kLengthBytes, status).append(text), .last = status == kSaslBad};
  SetLength(output.head, 1);
  return output;
}

// Reads one message and writes another. Thrift allocates a string's claimed length if it cannot borrow that much, so
// borrowing too much throws.
class Buffers final : public apache::transport::TVirtualTransport<Buffers> {
 public:
  const uint8_t* borrow(uint8_t* /*copy*/, const uint32_t* size) const {
    if (*size > input.size()) throw apache::transport::TTransportException("the message ends too soon");
    return reinterpret_cast<const uint8_t*>(input.data());
  }
  void consume(uint32_t size) { input.remove_prefix(size); }
  uint32_t readAll(uint8_t* out, uint32_t size) {
    std::memcpy(out, borrow(nullptr, &size), size);
    consume(size);
    return size;
  }
  void write(const uint8_t* bytes, uint32_t size) {
    // With room for the bytes that end the message, which would otherwise copy a long string again.
    if (output.size() + size > output.capacity()) output.reserve(output.size() + size + kUsualAnswerBytes);
    output.append(reinterpret_cast<const char*>(bytes), size);
  }

  std::string_view input;
  std::string output;
};

}  // namespace

struct Session::Codec {
  std::shared_ptr<Buffers> buffers = std::make_shared<Buffers>();
  apache::protocol::TBinaryProtocolT<Buffers> protocol{buffers};
};

Session::Session(tcp::Connection& connection, tcp::Inflow& inflow, Limit limit)
    : connection_(connection), limit_(limit), codec_(std::make_unique<Codec>()), frame_(inflow) {}

Session::~Session() = default;

size_t Session::Receive(std::string_view bytes) {
  if (!greeted_ && kSaslStart.starts_with(bytes.substr(0, kSaslStart.size()))) return Greet(bytes);
  greeted_ = true;
  return left_ == 0 ? BeginFrame(bytes) : ContinueFrame(bytes);
}

// Storm's PlainSaslTransportPlugin takes any name with one fixed password, so the name proves nothing and is dropped.
size_t Session::Greet(std::string_view bytes) {
  const size_t start = kSaslStart.size() + 1 + kLengthBytes;
  if (bytes.size() < start) return 0;
  const size_t length = ReadLength(bytes.substr(start - kLengthBytes));
  if (length > kLongestCredentials) return HangUp();
  if (bytes.size() < start + length) return 0;
  greeted_ = true;
  connection_.Send(bytes.substr(start, length).ends_with("\0password"sv)
                       ? SaslAnswer(kSaslComplete, "")
                       : SaslAnswer(kSaslBad, "this port checks no passwords, and takes only Storm's fixed one"));
  return start + length;
}

size_t Session::BeginFrame(std::string_view bytes) {
  if (bytes.size() < kLengthBytes) return 0;
  const size_t size = ReadLength(bytes);
  const std::string_view message = bytes.substr(kLengthBytes, size);
  // A strict header starts with the version, and a lax one with the length of a short name.
  const std::string_view mark = message.substr(0, 2);
  if (size > INT32_MAX || !("\x80\1"sv.starts_with(mark) || "\0\0"sv.starts_with(mark))) return HangUp();
  if (message.size() < std::min(size, kStartBytes)) return 0;

  left_ = size - message.size();
  skipping_ = size > limit_.bytes + kEnvelopeBytes;
  if (skipping_) {
    Deliver(message, OverLimit("the message", size, limit_.bytes, limit_.setting));
  } else if (left_ == 0) {
    Deliver(message, absl::OkStatus());
  } else {
    left_ = size;
    ContinueFrame(message);
  }
  return kLengthBytes + message.size();
}

// A refused frame is read to its end, as a client writes all of it before it looks for the answer.
size_t Session::ContinueFrame(std::string_view bytes) {
  bytes = bytes.substr(0, left_);
  const absl::Status kept = skipping_ ? absl::OkStatus() : frame_.Append(bytes, frame_.size() + left_);
  left_ -= bytes.size();
  if (!kept.ok() || (left_ == 0 && !skipping_)) {
    skipping_ = true;
    const std::string frame = frame_.Take();
    Deliver(frame.empty() ? bytes : frame, kept);
  }
  return bytes.size();
}

void Session::Deliver(std::string_view message, const absl::Status& refusal) try {
  codec_->buffers->input = message;
  apache::protocol::TMessageType type = apache::protocol::T_CALL;
  codec_->protocol.readMessageBegin(method_, type, sequence_);
  if (type != apache::protocol::T_CALL) {
    HangUp();
  } else if (refusal.ok()) {
    Serve(method_, codec_->protocol, message.size());
  } else {
    Refuse(method_, codec_->protocol, refusal);
  }
} catch (const apache::TException&) {
  HangUp();
}

tcp::Output Session::NoSuchMethod(std::string_view hint) {
  const apache::TApplicationException error(apache::TApplicationException::UNKNOWN_METHOD,
                                            "no method " + trident::Quote(method_) + "; " + std::string(hint));
  return Write(apache::protocol::T_EXCEPTION, [&](Protocol& output) { error.write(&output); });
}

tcp::Output Session::Write(apache::protocol::TMessageType type, absl::FunctionRef<void(Protocol&)> write) {
  std::string& frame = codec_->buffers->output;
  frame.reserve(kUsualAnswerBytes);
  frame.assign(kLengthBytes, '\0');
  codec_->protocol.writeMessageBegin(method_, type, sequence_);
  write(codec_->protocol);
  SetLength(frame, 0);
  return {.head = std::move(frame)};
}

size_t Session::HangUp() {
  connection_.Send({.last = true});
  return 0;
}

}  // namespace drpc::thrift
