// Rows from text, wherever it came from. ParseRows is defined here too.
#pragma once

#include "trident/files.h"

namespace trident::files {

// Throws Error for options that cannot work.
void CheckText(const TextOptions& text, const Schema& fields);

}  // namespace trident::files
