// What the start of a file says about the rest.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trident/connectors/files/scan.h"
#include "trident/files.h"

namespace trident::files {

struct Layout {
  // For messages.
  std::string name;
  FileFormat format = FileFormat::kLines;
  Schema schema;
  Dialect dialect;
  // What comes before the first row.
  Cut preamble;

  // The column of each field.
  std::vector<size_t> columns;
  // How many cells a row has. It may leave out the unnamed ones at the end of the header.
  size_t least_cells = 1;
  size_t most_cells = 1;
  bool trim = false;
  bool decimal_comma = false;
  // The header ends with CRLF, so that is also how the file spells a line break in a cell.
  bool crlf = false;

  // Whether a row of JSON may be an array.
  bool arrays = false;
  // Whether the fields are those that the start of a file had, rather than chosen.
  bool sampled = false;

  std::string Place(uint64_t line) const;
};

enum class Rest : uint8_t {
  kNone,
  kReady,
  // More may be written some time.
  kAwaited,
};

inline bool HasCells(std::optional<FileFormat> format) {
  return format == FileFormat::kCsv || format == FileFormat::kTsv;
}

// When nothing else says which.
inline FileFormat FormatFor(const Schema& schema) {
  return schema.size() == 1 ? FileFormat::kLines : FileFormat::kJsonl;
}

char NewlineOf(std::string_view head, Rest rest, const TextOptions& options);

// `head` is padded, and ends with a line end if there is no rest. An empty schema asks for the fields that the file
// has. Returns nothing if it needs to see more, and throws Error if the file does not have the fields.
std::optional<Layout> FindLayout(std::string_view head, Rest rest, const std::string& name, const TextOptions& options,
                                 const Schema& schema);

// For FindLayout: finds the header of CSV or TSV behind the preamble, and adds it to that. False if it needs more.
bool FindHeader(std::string_view head, Rest rest, const TextOptions& options, Layout& layout);

// How many rows are looked at for a header, or for the keys of JSON.
inline constexpr size_t kSampleRows = 100;

inline constexpr const char* kNotUtf8 =
    "the text is not UTF-8; set `encoding` to the one that it was saved in, such as windows-1252 or utf-16";

}  // namespace trident::files
