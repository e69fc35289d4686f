// Rows as lines, CSV, TSV or JSON Lines.
#pragma once

#include <string>
#include <vector>

#include "trident/files.h"

namespace trident::files {

// A string as it is, bytes in base64, and any other value as JSON.
std::string TextOf(ValueView value);

// CSV is RFC 4180 with LF line ends. Text that a spreadsheet would run as a formula gets an apostrophe before it.
// Safe to share between threads.
class Encoder {
 public:
  Encoder(FileFormat format, const Schema& schema);

  Encoder(const Encoder&) = delete;

  // Empty for a format that has none.
  const std::string& header() const { return header_; }
  // Each row ends with a newline. The strings must be padded.
  void Append(const Chunk& rows, std::string& out) const;

 private:
  FileFormat format_;
  // What comes before each field, and after the last.
  std::vector<std::string> before_;
  std::string after_;
  std::string header_;
};

}  // namespace trident::files
