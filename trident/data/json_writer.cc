#include "trident/data/json_writer.h"

#include <rapidjson/writer.h>

#include <cmath>

#include "absl/strings/escaping.h"

namespace trident {
namespace {

// RapidJSON's output stream.
struct Stream {
  using Ch = char;

  void Put(char c) const { buffer.push_back(c); }
  void Flush() {}

  Buffer<char>& buffer;
};

class Writer {
 public:
  explicit Writer(Buffer<char>& out) : stream_{out}, writer_(stream_) {}

  void Write(ValueView value) {
    if (!value.has_items()) {
      WriteScalar(value);
      return;
    }
    const bool map = value.type() == Type::kMap;
    stream_.Put(map ? '{' : '[');
    for (size_t i = 0; i < value.items().size(); ++i) {
      if (i != 0) stream_.Put(map && i % 2 == 1 ? ':' : ',');
      Write(value.items()[i]);
    }
    stream_.Put(map ? '}' : ']');
  }

 private:
  void WriteScalar(ValueView value) {
    writer_.Reset(stream_);
    if (value.type() == Type::kString) {
      writer_.String(value.text().empty() ? "" : value.text().data(), value.text().size());
    } else if (value.type() == Type::kInt) {
      writer_.Int64(value.as_int());
    } else if (value.type() == Type::kDouble && std::isfinite(value.as_double())) {
      writer_.Double(value.as_double());
    } else if (value.type() == Type::kBool) {
      writer_.Bool(value.as_bool());
    } else if (value.type() == Type::kBytes) {
      const std::string encoded = absl::Base64Escape({value.text().data(), value.text().size()});
      writer_.String(encoded.data(), encoded.size());
    } else {
      writer_.Null();
    }
  }

  Stream stream_;
  rapidjson::Writer<Stream> writer_;
};

}  // namespace

void WriteJsonRows(const Chunk& rows, const std::vector<std::string>* names, size_t limit, Buffer<char>& out) {
  Writer writer(out);
  for (size_t row = 0; row < rows.rows && out.size() <= limit; ++row) {
    out.push_back(names == nullptr ? '[' : '{');
    for (size_t field = 0; field < rows.columns.size(); ++field) {
      if (field != 0) out.push_back(',');
      if (names != nullptr) {
        writer.Write((*names)[field]);
        out.push_back(':');
      }
      writer.Write(rows[field][row]);
    }
    out.push_back(names == nullptr ? ']' : '}');
    out.push_back(',');
  }
}

std::string ToJson(ValueView value) {
  Budget unlimited;
  Buffer<char> out(unlimited);
  Writer(out).Write(value);
  return {out.begin(), out.end()};
}

}  // namespace trident
