// The settings of states and streams. Everything here throws FileError.
#pragma once

#include "trident/topology_file/connectors.h"

namespace trident::yaml {

Keys StateOptionKeys();
Keys StreamOptionKeys();
// Those of a stream's keys that a job has too.
Keys DeliveryKeys();

// `store` and `ttl`.
StateOptions ReadStateOptions(const Settings& state);
// `guarantee`, `on_error` and `batch`, over `defaults`.
StreamOptions ReadStreamOptions(const Settings& stream, const FileContext& context, StreamOptions defaults = {});

}  // namespace trident::yaml
