// Checks a snippet against its own comments: the calls of tests/trident/stated_answers.h and, in C++, a comment
// `// prints TEXT` for each line of standard output. A file's first job states the same with `# prints TEXT`, and may
// add `# fails with TEXT`.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <iostream>
#include <string>

#include "trident/topology.h"

namespace trident::testing {

void CheckYamlSnippet(const std::string& source);
void CheckCppSnippet(const std::string& source, const std::function<void(Topology&)>& run);

}  // namespace trident::testing
