// Runs the calls that comments state, in topology files, examples and docs:
//
//   # "a\tb" gives [["a\tb"]]                    the argument is a JSON string
//   # '[["a",1]]' gives in any order [["a",1]]   or is taken as it stands
//   # other "x" fails with int overflow          part of "CODE: message"
//   # refused with t.yaml:3: no field            part of the error for the whole file
//
// A call that names no function goes to the one defined last above it. Calls run in order, once on each engine variant.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "trident/topology.h"

namespace trident::testing {

// Each returns how many statements it has checked.
size_t CheckStatedAnswers(const Topology& topology, const std::string& source);
size_t CheckStatedAnswers(const std::string& yaml);
// Makes each call once, on what `start` gives for it.
size_t CheckStatedAnswers(const std::string& source, const std::function<const CompiledTopology&()>& start);

}  // namespace trident::testing
