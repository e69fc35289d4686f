// Where a reader's bytes come from.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "trident/connectors/files/file.h"
#include "trident/error.h"

namespace trident::files {

// The bytes that were read before are no longer in the file.
class Rewritten : public Error {
 public:
  explicit Rewritten(const std::string& message) : Error(absl::StatusCode::kFailedPrecondition, message) {}
};

// The bytes cannot be decoded. The reader adds the file and the line.
class Undecodable : public Error {
 public:
  using Error::Error;
};

class ByteStream {
 public:
  virtual ~ByteStream() = default;

  // Returns 0 at the end, though a file that grows gives more later.
  virtual size_t Read(std::span<char> to) = 0;
  // Stops early at the end.
  virtual void Skip(uint64_t bytes);
  // Whether Read would wait for a writer.
  virtual bool dry() const { return false; }
  // How much of the file itself has been read.
  virtual uint64_t consumed() const = 0;
};

// Throws Rewritten once the file has been truncated, even if it has grown again.
std::unique_ptr<ByteStream> StreamOfFile(std::shared_ptr<File> file, uint64_t start = 0);
// `text` must outlive it.
std::unique_ptr<ByteStream> StreamOfText(std::string_view text);

// An input that can be read only once, such as standard input. It keeps its first few megabytes, so that it can be
// opened for its header and then again for its rows.
class Pipe : public std::enable_shared_from_this<Pipe> {
 public:
  // "-" is standard input.
  explicit Pipe(std::string path) : path_(std::move(path)) {}

  // A read that waits gives up once `stopping`, if it is set, says so.
  std::unique_ptr<ByteStream> Open(std::function<bool()> stopping);

 private:
  class Stream;

  std::string path_;
  std::mutex mutex_;
  std::shared_ptr<File> file_;
  uint64_t start_ = 0;
  std::string kept_;
  uint64_t size_ = 0;
  bool ended_ = false;
};

// Makes `last` the last `bytes` of itself and `more`.
void KeepLast(std::string& last, std::string_view more, size_t bytes);

inline constexpr const char* kStandardInput = "standard input";

}  // namespace trident::files
