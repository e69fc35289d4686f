// Which method a request to /api/v1 is for.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "drpc-server/api/relay.h"

namespace drpc::api {

inline constexpr std::string_view kRoot = "/api/v1";

// Fields are named by their path in the message, such as "state.name".
struct Path {
  std::string_view verb;
  // What follows kRoot. {FIELD} stands for some text, up to whatever character follows it, and never past a slash.
  std::string pattern;
  // Such as "drpc.v1.Admin.List".
  std::string method;
  // The field that takes a body which is not JSON.
  std::string_view body;
  // The field that is sent as it is, in place of the replies. It holds JSON Lines.
  std::string_view reply;
  // What the query's fields are within, with its dot.
  std::string_view scope;
  // A bool that is always set.
  std::string_view flag;
};

// The short paths, and then POST /SERVICE/METHOD for each of `methods`.
std::vector<Path> PathsOf(std::span<const Method* const> methods);

// Each field's name and its value, which is still percent-encoded.
using Captures = std::vector<std::pair<std::string, std::string>>;
std::optional<Captures> Match(std::string_view pattern, std::string_view path);

}  // namespace drpc::api
