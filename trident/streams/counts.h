#pragma once

#include <array>

#include "trident/streams.h"

namespace trident {

// Every count. A job's history stores them in this order.
inline constexpr std::array kCounts = {&StreamCounts::batches,  &StreamCounts::read,    &StreamCounts::written,
                                       &StreamCounts::filtered, &StreamCounts::skipped, &StreamCounts::late};

}  // namespace trident
