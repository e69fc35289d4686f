// The types of shared store that topology files and programs can name. A new one is a row in shared_stores.cc.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "trident/store.h"

namespace trident {

std::vector<std::string> SharedStoreTypes();

// Throws Error for an unknown type or a bad URL.
std::shared_ptr<const SharedStore> SharedStoreOf(const std::string& type, const std::string& url,
                                                 const std::string& name);

}  // namespace trident
