#include "drpc-server/http/parser.h"

#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <cstdint>

#include "trident/text.h"

namespace drpc::http {
namespace {

namespace beast = boost::beast::http;
using ErrorCode = boost::system::error_code;

constexpr size_t kLongestHead = size_t{64} << 10;
static_assert(kLongestHead < tcp::kLongestLookahead);

}  // namespace

// Reads one request.
class Parser::Beast final : public beast::basic_parser<true> {
 public:
  explicit Beast(Parser& parser) : parser_(parser), request_(parser.request_) {
    header_limit(UINT32_MAX);
    body_limit(UINT64_MAX);
    request_.method.clear();
    request_.headers.clear();
  }

  Progress Read(std::string_view bytes) {
    const bool in_head = !is_header_done();
    ErrorCode error;
    const size_t used = put(boost::asio::buffer(bytes), error);
    if (in_head) head_bytes_ += used;
    const size_t waiting = error == beast::error::need_more ? bytes.size() - used : 0;
    if ((in_head ? head_bytes_ : 0) + waiting > kLongestHead) {
      Refuse(431, "the request's line and headers are over the limit of " + std::to_string(kLongestHead) +
                      " bytes; send a long argument with POST");
    } else if (error && error != beast::error::need_more) {
      Refuse(400, "not an HTTP/1.1 request: " + error.message());
    }
    return {used, in_head && is_header_done(), is_done(), std::move(refusal_)};
  }

  int version() const { return version_; }

 private:
  void Refuse(int status, std::string_view message) {
    if (!refusal_) refusal_ = ErrorResponse(status, message);
  }
  void Check(const absl::Status& status) {
    if (!status.ok() && !refusal_) refusal_ = ErrorResponse(status);
  }

  void on_request_impl(beast::verb /*verb*/, std::string_view method, std::string_view target, int version,
                       ErrorCode& /*error*/) override {
    version_ = version;
    request_.method = method;
    // A request that was meant for a proxy names its host here, and that counts in place of the header.
    if (const size_t scheme = target.find("://"); !target.starts_with('/') && scheme != std::string_view::npos) {
      target.remove_prefix(scheme + 3);
      const std::string_view host = target.substr(0, target.find_first_of("/?"));
      request_.headers.Add("host", host);
      target.remove_prefix(host.size());
    }
    const std::string_view path = target.substr(0, target.find('?'));
    request_.path = path.empty() ? "/" : path;
    request_.query = target.substr(std::min(path.size() + 1, target.size()));
  }

  void on_field_impl(beast::field field, std::string_view name, std::string_view value, ErrorCode& /*error*/) override {
    // A trailer comes after the head has been judged.
    if (is_header_done()) return;
    if (field == beast::field::transfer_encoding && !EqualsIgnoringCase(value, "chunked")) {
      Refuse(501, "the only transfer encoding is chunked, not " + trident::Quote(value));
    } else if (field == beast::field::content_encoding && !EqualsIgnoringCase(value, "identity")) {
      Refuse(415, "the body is encoded as " + trident::Quote(value) + "; send it as it is");
    }
    request_.headers.Add(name, value);
  }

  void on_header_impl(ErrorCode& /*error*/) override {
    most_ = chunked() ? parser_.gateway_.limits().max_args_bytes : content_length().value_or(0);
    Check(parser_.gateway_.CheckArgsSize(most_));
  }

  void on_body_init_impl(const boost::optional<uint64_t>& /*length*/, ErrorCode& /*error*/) override {}

  size_t on_body_impl(std::string_view bytes, ErrorCode& /*error*/) override {
    Check(parser_.body_.Append(bytes, most_));
    return bytes.size();
  }

  void on_chunk_header_impl(uint64_t size, std::string_view /*extensions*/, ErrorCode& /*error*/) override {
    const size_t so_far = parser_.body_.size();
    Check(parser_.gateway_.CheckArgsSize(so_far + std::min(size, UINT64_MAX - so_far)));
  }

  size_t on_chunk_body_impl(uint64_t /*left*/, std::string_view bytes, ErrorCode& error) override {
    return on_body_impl(bytes, error);
  }

  void on_finish_impl(ErrorCode& /*error*/) override { request_.body = parser_.body_.Take(); }

  void on_response_impl(int /*status*/, std::string_view /*reason*/, int /*version*/, ErrorCode& /*error*/) override {}

  Parser& parser_;
  Request& request_;
  int version_ = 0;
  size_t head_bytes_ = 0;
  size_t most_ = 0;
  std::optional<Response> refusal_;
};

Parser::Parser(const Gateway& gateway, tcp::Inflow& inflow, Request& request)
    : gateway_(gateway), request_(request), body_(inflow), beast_(std::make_unique<std::optional<Beast>>()) {}

Parser::~Parser() = default;

Parser::Progress Parser::Read(std::string_view bytes) {
  if (!mid_request()) {
    // Some clients end a body with a line break that they do not count.
    if (bytes.starts_with('\r') || bytes.starts_with('\n')) return {.used = 1};
    beast_->emplace(*this);
  }
  Progress progress = (*beast_)->Read(bytes);
  if (progress.refusal) body_.Take();
  return progress;
}

bool Parser::mid_request() const { return beast_->has_value() && !(*beast_)->is_done(); }
bool Parser::keep_alive() const { return (*beast_)->keep_alive(); }
bool Parser::is_http_1_0() const { return (*beast_)->version() == 10; }

std::string_view ReasonOf(int status) { return beast::obsolete_reason(static_cast<beast::status>(status)); }

}  // namespace drpc::http
