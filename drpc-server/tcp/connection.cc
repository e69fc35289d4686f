// Moves bytes between a socket, with or without TLS, and its session.
#include "drpc-server/tcp/loop.h"
//
#include <array>
#include <boost/asio/ssl.hpp>
#include <boost/asio/write.hpp>
#include <cstring>
#include <future>
#include <optional>

#include "client/wire/pem.h"

namespace drpc::tcp {
namespace {

constexpr size_t kIdleBufferBytes = size_t{4} << 10;
// Answers up to this size are gathered into one write. No request is taken while more than this waits to be sent.
constexpr size_t kGatheredBytes = size_t{32} << 10;

bool IsLoopback(const asio::ip::address& address) {
  if (!address.is_v6() || !address.to_v6().is_v4_mapped()) return address.is_loopback();
  return asio::ip::make_address_v4(asio::ip::v4_mapped, address.to_v6()).is_loopback();
}

std::string CommonName(const X509* certificate) {
  if (certificate == nullptr) return "";
  const X509_NAME* subject = X509_get_subject_name(certificate);
  const X509_NAME_ENTRY* entry = X509_NAME_get_entry(subject, X509_NAME_get_index_by_NID(subject, NID_commonName, -1));
  unsigned char* text = nullptr;
  const int size = entry == nullptr ? 0 : ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(entry));
  std::string name(text, text + std::max(size, 0));
  OPENSSL_free(text);
  return name;
}

class Link final : public Connection, public Member, public std::enable_shared_from_this<Link> {
 public:
  Link(Loop& loop, std::shared_ptr<const Port> port, Socket socket)
      : port_(std::move(port)), loop_(loop), socket_(std::move(socket)) {}

  void Start() {
    place_ = loop_.members.insert(loop_.members.end(), shared_from_this());
    if (port_->tls == nullptr) {
      ErrorCode error;
      Begin({.confidential = IsLoopback(socket_.remote_endpoint(error).address())});
      return;
    }
    loop_.NoteProgress(place_);
    tls_ = std::make_unique<asio::ssl::stream<Socket&>>(socket_, *port_->tls);
    tls_->async_handshake(asio::ssl::stream_base::server, [this, self = shared_from_this()](ErrorCode error) {
      if (Survives(error)) Begin({true, CommonName(SSL_get0_peer_certificate(tls_->native_handle()))});
    });
  }

  const Peer& peer() const override { return peer_; }

  void Send(Output output) override {
    output.head.erase(0, std::exchange(sent_early_, 0));
    if (queued_.head.empty() && output.head.size() > queued_.head.capacity()) {
      queued_.head = std::move(output.head);
    } else {
      queued_.head += output.head;
    }
    if (output.body.size() > kGatheredBytes) {
      queued_.body = std::move(output.body);
    } else {
      queued_.head += output.body;
    }
    ending_ = ending_ || output.last;
  }

  std::shared_ptr<Connection> Pause() override {
    paused_ = true;
    return shared_from_this();
  }

  void OnLoss(trident::Cancel cancel) override {
    if (paused_) cancel_ = std::move(cancel);
  }

  bool SendPart(std::string bytes, std::string_view next_prefix) override {
    std::promise<bool> promise;
    std::future<bool> sent = promise.get_future();
    asio::post(loop_.context, [this, self = shared_from_this(), bytes = std::move(bytes), next_prefix,
                               promise = std::move(promise)]() mutable {
      part_sent_ = std::move(promise);
      if (!Survives({})) return ReportPart(false);
      Send({std::move(bytes)});
      part_prefix_ = next_prefix;
      Advance();
    });
    return sent.get();
  }

  void Answer(Output output) override {
    if (receiving == this) {
      Resume(std::move(output));
      return;
    }
    asio::post(loop_.context, [this, self = shared_from_this(), output = std::move(output)]() mutable {
      if (!Survives({})) return;
      Resume(std::move(output));
      Advance();
    });
  }

  const Port& port() const override { return *port_; }
  bool paused() const override { return paused_; }
  bool peer_is_due() const override {
    return session_ == nullptr || writing_ || (!paused_ && (ending_ || begin_ < end_ || session_->mid_request()));
  }

  void Retire() override {
    retired_ = ending_ = true;
    if (!paused_ && !writing_) Close();
  }

  void Close() override {
    if (!socket_.is_open()) return;
    ErrorCode ignored;
    socket_.close(ignored);
    if (cancel_) std::exchange(cancel_, nullptr)(absl::CancelledError("the caller closed the connection"));
    ReportPart(false);
    loop_.members.erase(place_);
  }

 private:
  void Begin(Peer peer) {
    peer_ = std::move(peer);
    session_ = port_->options.new_session(*this);
    Advance();
  }

  // Takes the outcome of an operation, and says whether the connection goes on.
  bool Survives(ErrorCode error) {
    if (error && session_ != nullptr && socket_.is_open()) session_->OnReset();
    if (error) Close();
    if (socket_.is_open()) loop_.NoteProgress(place_);
    return socket_.is_open();
  }

  void ReportPart(bool sent) {
    if (part_sent_) std::exchange(part_sent_, std::nullopt)->set_value(sent);
  }

  void Resume(Output output) {
    part_prefix_.reset();
    paused_ = false;
    cancel_ = nullptr;
    Send(std::move(output));
  }

  bool takes_input() const {
    return !paused_ && !ending_ && queued_.head.size() + queued_.body.size() <= kGatheredBytes;
  }

  // Does whatever the last event has made possible.
  void Advance() {
    receiving = this;
    for (size_t used = 1; used != 0 && begin_ < end_ && takes_input(); begin_ += used) {
      used = session_->Receive({&buffer_[begin_], end_ - begin_});
    }
    receiving = nullptr;
    if (takes_input() && end_ - begin_ == kLongestLookahead) ending_ = true;
    if (input_ended_ && paused_) Probe();
    if (!writing_ && !queued_.head.empty()) Write();
    if (!writing_ && !paused_ && (input_ended_ || retired_)) Close();
    if (!socket_.is_open()) return;
    if (!writing_ && !paused_ && ending_) {
      // Closing with input unread would reset the connection, and the peer could lose the last answer.
      ErrorCode ignored;
      socket_.shutdown(Socket::shutdown_send, ignored);
    }
    if (!reading_ && !input_ended_) Read();
  }

  // A peer that has gone answers any byte with a reset.
  void Probe() {
    if (sent_early_ != 0) return;
    const std::string_view prefix = part_prefix_.value_or(session_->answer_prefix());
    if (prefix.empty()) {
      Close();
      return;
    }
    queued_.head += prefix;
    sent_early_ = prefix.size();
    if (std::exchange(awaiting_reset_, true)) return;
    socket_.async_wait(Socket::wait_error, [this, self = shared_from_this()](ErrorCode /*error*/) { Close(); });
  }

  // Reading goes on during a pause, which is how a lost peer is noticed.
  void Read() {
    if (ending_) begin_ = end_;
    const size_t kept = end_ - begin_;
    if (kept == kLongestLookahead) return;
    const bool idle = end_ < capacity_ && kept == 0 && !ending_ && !session_->mid_request();
    const size_t capacity = idle ? kIdleBufferBytes : end_ == capacity_ ? kLongestLookahead : capacity_;
    if (capacity != capacity_) {
      auto resized = std::make_unique_for_overwrite<char[]>(capacity);
      std::memcpy(resized.get(), buffer_.get() + begin_, kept);
      buffer_ = std::move(resized);
      capacity_ = capacity;
    } else if (begin_ != 0) {
      std::memmove(buffer_.get(), buffer_.get() + begin_, kept);
    }
    begin_ = 0;
    end_ = kept;

    reading_ = true;
    const asio::mutable_buffer space(&buffer_[end_], capacity_ - end_);
    auto then = [this, self = shared_from_this()](ErrorCode error, size_t size) {
      reading_ = false;
      end_ += size;
      input_ended_ = error == asio::error::eof;
      if (Survives(input_ended_ ? ErrorCode() : error)) Advance();
    };
    tls_ ? tls_->async_read_some(space, std::move(then)) : socket_.async_read_some(space, std::move(then));
  }

  void Write() {
    writing_ = true;
    std::swap(queued_, sending_);
    const std::array<asio::const_buffer, 2> parts = {asio::buffer(sending_.head), asio::buffer(sending_.body)};
    const auto all = [this](ErrorCode error, size_t /*sent*/) {
      quiet_sweeps = 0;
      return error ? 0 : SIZE_MAX;
    };
    auto then = [this, self = shared_from_this()](ErrorCode error, size_t /*sent*/) {
      writing_ = false;
      sending_.head.clear();
      if (sending_.head.capacity() > kIdleBufferBytes) sending_.head.shrink_to_fit();
      std::string().swap(sending_.body);
      if (!Survives(error)) return;
      if (queued_.head.empty()) ReportPart(true);
      Advance();
    };
    tls_ ? asio::async_write(*tls_, parts, all, std::move(then))
         : asio::async_write(socket_, parts, all, std::move(then));
  }

  // The connection whose session is running on this thread.
  static inline thread_local const Link* receiving = nullptr;

  // First, so that it is the last to go.
  std::shared_ptr<const Port> port_;
  Loop& loop_;
  Loop::Members::iterator place_;
  Socket socket_;
  std::unique_ptr<asio::ssl::stream<Socket&>> tls_;
  Peer peer_;
  std::unique_ptr<Session> session_;
  trident::Cancel cancel_;

  size_t capacity_ = kIdleBufferBytes;
  std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(capacity_);
  size_t begin_ = 0;
  size_t end_ = 0;
  Output queued_;
  Output sending_;
  size_t sent_early_ = 0;
  std::optional<std::string_view> part_prefix_;
  std::optional<std::promise<bool>> part_sent_;

  bool reading_ = false;
  bool writing_ = false;
  bool paused_ = false;
  bool input_ended_ = false;
  bool awaiting_reset_ = false;
  // Further input is dropped.
  bool ending_ = false;
  bool retired_ = false;
};

}  // namespace

absl::StatusOr<std::shared_ptr<asio::ssl::context>> MakeTlsContext(const TlsOptions& tls) try {
  if (tls.certificate.empty()) return nullptr;
  const absl::StatusOr<wire::Pem> pem = wire::ReadPem(tls.certificate, tls.key, tls.client_ca);
  if (!pem.ok()) return pem.status();
  auto context = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
  context->use_certificate_chain(asio::buffer(pem->certificate));
  context->use_private_key(asio::buffer(pem->key), asio::ssl::context::pem);
  if (pem->ca.empty()) return context;
  context->add_certificate_authority(asio::buffer(pem->ca));
  context->set_verify_mode(asio::ssl::verify_peer | asio::ssl::verify_fail_if_no_peer_cert);
  // Without one, OpenSSL fails the handshake of a verified caller that resumes its session.
  constexpr std::array<unsigned char, 4> kSessionContext = {'d', 'r', 'p', 'c'};
  SSL_CTX_set_session_id_context(context->native_handle(), kSessionContext.data(), kSessionContext.size());
  return context;
} catch (const boost::system::system_error& error) {
  return absl::InvalidArgumentError(tls.certificate.string() + ": " + error.what());
}

void Serve(Loop& loop, std::shared_ptr<const Port> port, Socket socket) {
  std::make_shared<Link>(loop, std::move(port), std::move(socket))->Start();
}

}  // namespace drpc::tcp
