// What the names of rotated files say.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "trident/connectors/files/file.h"

namespace trident::files {

// Whether `path` is `original` with a number, a date or a compression's extension behind it, as app.log.1 is.
bool IsNamedAfter(std::string_view path, std::string_view original);
// Whether both are generations of one file, as app.log and app.log.2.gz are, or app.log and app-2024-11-05.log.
bool AreGenerations(std::string_view path, std::string_view other);

// The regular files in the folder of `path`, oldest first.
std::vector<Match> FilesBeside(const std::string& path);

}  // namespace trident::files
