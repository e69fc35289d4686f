#include <algorithm>

#include "absl/strings/ascii.h"
#include "trident/connectors/files/codecs.h"
#include "trident/connectors/files/names.h"
#include "trident/files.h"
#include "trident/text/message.h"

namespace trident {

std::vector<std::string> files::FormatNames() { return {"lines", "csv", "tsv", "jsonl", "table"}; }

absl::StatusOr<FileFormat> FormatNamed(std::string_view name) {
  const std::vector<std::string> names = files::FormatNames();
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return static_cast<FileFormat>(found - names.begin());
  return absl::InvalidArgumentError(
      Cat("the format ", Quote(name), " is none of ", Listed(names), Suggest(name, names)));
}

std::optional<FileFormat> FormatOfPath(std::string_view path) {
  const std::string name = absl::AsciiStrToLower(std::string(files::WithoutCompression(path)));
  if (name.ends_with(".csv")) return FileFormat::kCsv;
  if (name.ends_with(".tsv") || name.ends_with(".tab")) return FileFormat::kTsv;
  if (name.ends_with(".jsonl") || name.ends_with(".ndjson") || name.ends_with(".json")) return FileFormat::kJsonl;
  return std::nullopt;
}

}  // namespace trident
