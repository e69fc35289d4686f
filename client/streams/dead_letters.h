// Where a deployment's streams put the rows that they skip.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "trident/sink.h"

namespace drpc {

// For OpenOptions: a file for each stream in `folder`, which is made when it is needed. Null if that is empty.
std::function<trident::SinkSpec(const std::string& stream)> DeadLettersIn(const std::filesystem::path& folder);

}  // namespace drpc
