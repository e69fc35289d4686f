#include "tests/docs/snippet.h"

#include "absl/strings/str_split.h"
#include "tests/trident/stated_answers.h"

namespace trident::testing {

void CheckYamlSnippet(const std::string& source) {
  EXPECT_GT(CheckStatedAnswers(source), 0) << "no comment states what this does:\n" << source;
}

void CheckCppSnippet(const std::string& source, const std::function<void(Topology&)>& run) {
  const std::vector<std::string> parts = absl::StrSplit(source, "// prints ");
  std::string stated;
  for (const std::string& part : std::span(parts).subspan(1)) stated += part.substr(0, part.find('\n') + 1);

  Topology topology;
  ::testing::internal::CaptureStdout();
  EXPECT_NO_THROW(run(topology));
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), stated);
  EXPECT_GT(CheckStatedAnswers(topology, source) + stated.size(), 0) << "no comment states what this does:\n" << source;
}

}  // namespace trident::testing
