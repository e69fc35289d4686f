// The server and the credentials of a command or a worker that names none.
#pragma once

#include <string>
#include <string_view>

#include "drpc/credentials.h"

namespace drpc::wire {

// Empty if it is not set.
std::string Variable(const char* name);

// $DRPC_SERVER, or else this machine's.
std::string DefaultServers();

// Fills in what is empty from the environment. The last resort for a token, if `servers` are all on this machine, is
// that of the default data folder.
Credentials WithDefaults(Credentials credentials, std::string_view servers);

}  // namespace drpc::wire
