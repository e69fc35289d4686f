// A place in all the files of a source.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "trident/connectors/files/reader.h"
#include "trident/files.h"

namespace trident::files {

// What all openings of a source share.
struct Input {
  bool is_pipe() const;
  // For messages.
  std::string NameOf(const std::string& path) const { return path == "-" ? kStandardInput : path; }
  FileFormat FormatOf(const std::string& path) const;
  // Throws NOT_FOUND if there are none.
  std::vector<Match> Files() const;

  // `file` is the one at `path`, or null for the pipe. Without a context, nothing interrupts a wait for that.
  std::unique_ptr<Reader> Open(const std::string& path, std::shared_ptr<File> file, const Schema& schema,
                               const SourceContext* context, Blocks& blocks) const;

  FileSourceOptions options;
  std::shared_ptr<Pipe> pipe;
};

// After an exception it is of no more use.
class Cursor {
 public:
  virtual ~Cursor() = default;

  // Fills the haul as far as there are rows now, and says whether no more will come.
  virtual bool Take(Haul& haul) = 0;
  virtual std::string position() const = 0;

  // What Replay needs to take again what the last Take did.
  virtual std::string range() const = 0;
  virtual void Replay(std::string_view range, Haul& haul) = 0;

  // How soon to look again if nothing wakes the stream.
  virtual std::chrono::milliseconds patience() const { return {}; }
};

// Each is given a position that one of its own kind made, or an empty one. The arguments must outlive it.
// For a job or a pipe: the files that are there at the start, which must not change.
std::unique_ptr<Cursor> ListedFiles(const Input& input, const Schema& schema, const SourceContext& context,
                                    std::string_view position);
// For a stream: files that may grow, come, go and be rotated.
std::unique_ptr<Cursor> TrackedFiles(const Input& input, const Schema& schema, const SourceContext& context,
                                     std::string_view position);

// Runs `take`. If that fails once the haul has rows, those go out first, and the next call fails.
class DeferredFailure {
 public:
  template <typename Take>
  bool Around(const Haul& haul, Take take) {
    if (failure_) std::rethrow_exception(failure_);
    try {
      return take();
    } catch (const Error& error) {
      if (haul.pieces.empty() || error.code() == absl::StatusCode::kCancelled) throw;
      failure_ = std::current_exception();
      return false;
    }
  }

 private:
  std::exception_ptr failure_;
};

}  // namespace trident::files
