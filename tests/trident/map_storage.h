// The parts of a Storage that is a plain map. A write makes a new map, so that a moment never changes.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "trident/store.h"

namespace trident::testing {

using Entries = std::map<std::string, std::string, std::less<>>;

std::shared_ptr<const Storage::Moment> MomentOf(std::shared_ptr<const Entries> entries);
// What Storage::Write makes of them.
std::shared_ptr<const Entries> Changed(Entries entries, std::span<const std::pair<std::string, std::string>> ranges,
                                       std::span<const Storage::Change> changes);

}  // namespace trident::testing
