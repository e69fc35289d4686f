// Compression and character encodings.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "trident/connectors/files/byte_stream.h"

namespace trident::files {

enum class Compression : uint8_t { kNone, kGzip, kZstd };

Compression CompressionOf(std::string_view path);
std::string_view WithoutCompression(std::string_view path);

// The UTF-8 text that `raw` holds. If the input may be `growing`, an end in the middle of something is no error.
std::unique_ptr<ByteStream> Decoded(std::unique_ptr<ByteStream> raw, Compression compression,
                                    const std::string& encoding, bool growing);

// Appends a whole gzip member or zstd frame. A file may be any run of those, so that threads can each make their own
// and the file can be cut between any two.
void AppendCompressed(Compression compression, std::string_view bytes, std::string& out);

}  // namespace trident::files
