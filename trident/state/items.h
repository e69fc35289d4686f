// Entries as byte strings, for those who keep or read them in another process.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "trident/state/layer.h"

namespace trident {

// Items are byte strings one after another, each after its length as a varint.
void AddItem(std::string_view item, std::string& items);
// Takes one off the front. Throws Error if it is cut short.
std::string_view TakeItem(std::string_view& items);

// Visits each key in the disk format, for the state with that id, with its entry, which is empty if the key is deleted.
void ForEachChange(uint32_t id, const Layer& layer,
                   const std::function<void(std::string_view key, std::string_view entry)>& visit);

}  // namespace trident
