#include "trident/connectors/files/codecs.h"

#define ZLIB_CONST
#include <iconv.h>
#include <zlib.h>
#include <zstd.h>

#include <bit>
#include <cerrno>
#include <cstring>
#include <new>

#include "absl/strings/match.h"
#include "trident/text/message.h"

namespace trident::files {
namespace {

constexpr size_t kInputBytes = 1 << 16;
constexpr int kGzipWindow = 16 + MAX_WBITS;
// Output has to keep up with the engine.
constexpr int kGzipLevel = 2;

class Decoder : public ByteStream {
 public:
  Decoder(std::unique_ptr<ByteStream> raw, bool growing)
      : raw_(std::move(raw)), growing_(growing), buffer_(std::make_unique_for_overwrite<char[]>(kInputBytes)) {}

  // What comes before a fault is given first, so that the error has the right line.
  size_t Read(std::span<char> to) final {
    for (std::span<char> room = to; fault_.empty();) {
      fault_ = Decode(input_, room);
      if (room.size() < to.size()) return to.size() - room.size();
      if (!fault_.empty() || Refill()) continue;
      if (growing_ || (input_.empty() && whole())) return 0;
      fault_ = "the file is cut short in the middle of " + unit();
    }
    throw Undecodable(fault_);
  }

  bool dry() const final { return input_.empty() && raw_->dry(); }
  uint64_t consumed() const final { return raw_->consumed(); }

 protected:
  // Advances both as far as it can. Returns what is wrong, if anything is.
  virtual std::string Decode(std::string_view& input, std::span<char>& room) = 0;
  virtual bool whole() const { return true; }
  virtual std::string unit() const = 0;

 private:
  bool Refill() {
    if (!input_.empty()) std::memmove(buffer_.get(), input_.data(), input_.size());
    const size_t size = raw_->Read({buffer_.get() + input_.size(), kInputBytes - input_.size()});
    input_ = {buffer_.get(), input_.size() + size};
    return size > 0;
  }

  std::unique_ptr<ByteStream> raw_;
  bool growing_;
  std::unique_ptr<char[]> buffer_;
  std::string_view input_;
  std::string fault_;
};

void Point(z_stream& stream, std::string_view input, std::span<char> room) {
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = input.size();
  stream.next_out = reinterpret_cast<Bytef*>(room.data());
  stream.avail_out = room.size();
}

class Gunzip : public Decoder {
 public:
  Gunzip(std::unique_ptr<ByteStream> raw, bool growing) : Decoder(std::move(raw), growing) {
    if (inflateInit2(&stream_, kGzipWindow) != Z_OK) throw std::bad_alloc();
  }
  ~Gunzip() override { inflateEnd(&stream_); }

 private:
  std::string Decode(std::string_view& input, std::span<char>& room) override {
    Point(stream_, input, room);
    int result = Z_OK;
    while ((result = inflate(&stream_, Z_NO_FLUSH)) == Z_STREAM_END) inflateReset(&stream_);
    input.remove_prefix(input.size() - stream_.avail_in);
    room = room.last(stream_.avail_out);
    if (result == Z_OK || result == Z_BUF_ERROR) return "";
    return Cat("the file is not gzip, or is damaged: ", stream_.msg != nullptr ? stream_.msg : zError(result));
  }
  bool whole() const override { return stream_.total_in == 0; }
  std::string unit() const override { return "its gzip data"; }

  z_stream stream_{};
};

class Unzstd : public Decoder {
 public:
  using Decoder::Decoder;

 private:
  std::string Decode(std::string_view& input, std::span<char>& room) override {
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{room.data(), room.size(), 0};
    size_t result = 0;
    while (ZSTD_isError(result) == 0 && out.pos == 0 && (in.pos < in.size || !whole_)) {
      result = ZSTD_decompressStream(context_.get(), &out, &in);
      whole_ = result == 0;
      if (in.pos == in.size) break;
    }
    input.remove_prefix(in.pos);
    room = room.subspan(out.pos);
    return ZSTD_isError(result) == 0 ? "" : Cat("the file is not zstd, or is damaged: ", ZSTD_getErrorName(result));
  }
  bool whole() const override { return whole_; }
  std::string unit() const override { return "its zstd data"; }

  std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  bool whole_ = true;
};

class Iconv : public Decoder {
 public:
  Iconv(std::unique_ptr<ByteStream> raw, bool growing, const std::string& encoding)
      : Decoder(std::move(raw), growing), encoding_(encoding), converter_(iconv_open("UTF-8", encoding.c_str())) {
    if (std::bit_cast<intptr_t>(converter_) == -1) {
      throw Error(Cat("unknown `encoding` ", Quote(encoding), "; try windows-1252, utf-16 or another of `iconv -l`"));
    }
  }
  ~Iconv() override { iconv_close(converter_); }

 private:
  std::string Decode(std::string_view& input, std::span<char>& room) override {
    if (input.empty()) return "";
    char* in = const_cast<char*>(input.data());
    char* out = room.data();
    size_t in_left = input.size();
    size_t out_left = room.size();
    const bool invalid = iconv(converter_, &in, &in_left, &out, &out_left) == SIZE_MAX && errno == EILSEQ;
    input = {in, in_left};
    room = {out, out_left};
    return invalid ? Cat("the text is not valid ", encoding_, "; set `encoding` to the one that it was saved in") : "";
  }
  std::string unit() const override { return "a character; is `encoding` right?"; }

  std::string encoding_;
  iconv_t converter_;
};

struct Deflater {
  Deflater() {
    if (deflateInit2(&stream, kGzipLevel, Z_DEFLATED, kGzipWindow, 8, Z_DEFAULT_STRATEGY) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~Deflater() { deflateEnd(&stream); }

  z_stream stream{};
};

void AppendGzip(std::string_view bytes, std::string& out) {
  thread_local Deflater deflater;
  deflateReset(&deflater.stream);
  const size_t start = out.size();
  out.resize(start + deflateBound(&deflater.stream, bytes.size()));
  Point(deflater.stream, bytes, std::span(out).subspan(start));
  if (deflate(&deflater.stream, Z_FINISH) != Z_STREAM_END) throw Error("cannot compress the rows with gzip");
  out.resize(start + deflater.stream.total_out);
}

void AppendZstd(std::string_view bytes, std::string& out) {
  thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  const size_t start = out.size();
  out.resize(start + ZSTD_compressBound(bytes.size()));
  const size_t size = ZSTD_compress2(context.get(), &out[start], out.size() - start, bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw Error(Cat("cannot compress the rows with zstd: ", ZSTD_getErrorName(size)));
  out.resize(start + size);
}

}  // namespace

Compression CompressionOf(std::string_view path) {
  if (absl::EndsWithIgnoreCase({path.data(), path.size()}, ".gz")) return Compression::kGzip;
  return absl::EndsWithIgnoreCase({path.data(), path.size()}, ".zst") ? Compression::kZstd : Compression::kNone;
}

std::string_view WithoutCompression(std::string_view path) {
  return CompressionOf(path) == Compression::kNone ? path : path.substr(0, path.rfind('.'));
}

std::unique_ptr<ByteStream> Decoded(std::unique_ptr<ByteStream> raw, Compression compression,
                                    const std::string& encoding, bool growing) {
  if (compression == Compression::kGzip) raw = std::make_unique<Gunzip>(std::move(raw), growing);
  if (compression == Compression::kZstd) raw = std::make_unique<Unzstd>(std::move(raw), growing);
  if (encoding.empty() || absl::EqualsIgnoreCase(encoding, "utf-8")) return raw;
  return std::make_unique<Iconv>(std::move(raw), growing, encoding);
}

void AppendCompressed(Compression compression, std::string_view bytes, std::string& out) {
  if (compression == Compression::kGzip) {
    AppendGzip(bytes, out);
  } else if (compression == Compression::kZstd) {
    AppendZstd(bytes, out);
  } else {
    out += bytes;
  }
}

}  // namespace trident::files
