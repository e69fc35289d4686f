// Files as sources and sinks, from the library drpc::file_connector. docs/files.md describes the formats.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "trident/sink.h"
#include "trident/source.h"
#include "trident/table.h"

namespace trident {

// kTable is for output only.
enum class FileFormat : uint8_t { kLines, kCsv, kTsv, kJsonl, kTable };

// From "lines", "csv", "tsv", "jsonl" or "table".
absl::StatusOr<FileFormat> FormatNamed(std::string_view name);
// What the extension says, behind any .gz or .zst.
std::optional<FileFormat> FormatOfPath(std::string_view path);

// How text becomes rows.
struct TextOptions {
  // By default it follows the extension, and else is kLines.
  std::optional<FileFormat> format;
  // A name that iconv knows. Empty for UTF-8.
  std::string encoding;
  // Passed over at the start of each file.
  size_t skip_lines = 0;
  // The longest row, with any quoted line breaks in it.
  size_t max_line_bytes = size_t{64} << 20;

  // The rest is for CSV and TSV. By default the header shows which delimiter a file has.
  std::optional<char> delimiter;
  // Without a header the fields are the columns, in order.
  bool header = true;
  // If false, a quote is a character like any other.
  bool quotes = true;
  // Drops the spaces around unquoted cells. By default it does so if the header has a space after each delimiter.
  std::optional<bool> trim;
  bool decimal_comma = false;
};

struct FileSourceOptions {
  // A file, a glob, or "-" for standard input.
  std::string path;
  // Picks and types the fields. By default they are those of the first file.
  Schema fields;
  // Waits for more lines and more files, through rotations.
  bool follow = false;
  TextOptions text;
};

struct FileSinkOptions {
  // With .gz or .zst the output is compressed.
  std::string path;
  // By default it follows the extension, and else is kLines for one field and kJsonl for several.
  std::optional<FileFormat> format;
  // If set, it takes what would go to standard output: whole rows, on any thread.
  std::function<void(std::string_view)> standard_output;
};

// These throw Error for options that cannot work.
SourceSpec FileSource(FileSourceOptions options);
SinkSpec FileSink(FileSinkOptions options);
SinkSpec StdoutSink(std::optional<FileFormat> format = std::nullopt);

// The rows of a text, such as one that is pushed. By default one field takes each line, and several take JSON Lines; a
// row of those is an object or an array. The first bad row gives an error that starts with `name`:LINE.
absl::StatusOr<Table> ParseRows(std::string_view text, const Schema& schema, TextOptions options = {},
                                std::string_view name = "input");

}  // namespace trident
