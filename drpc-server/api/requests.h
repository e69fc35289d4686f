// Makes an RPC's messages from an HTTP request, by Protobuf's JSON mapping.
#pragma once

#include "drpc-server/api/paths.h"
#include "drpc-server/http/message.h"

namespace drpc::api {

// Fields come from the body, then the query, then the path. Takes the request's body. Throws trident::Error.
Messages ReadRequests(const Method& method, const Path& path, const Captures& captures, http::Request& request);

// The value of a string or bytes field at the top of `message`.
std::string TextOf(const Message& message, std::string_view field);

}  // namespace drpc::api
