// Replays cases/*.yaml, whose comments state the answers. A line of `---` starts another file.
#include "absl/strings/str_split.h"
#include "tests/trident/stated_answers.h"
#include "tests/trident/support.h"

namespace trident::testing {
namespace {

class Cases : public ::testing::TestWithParam<std::string> {};

TEST_P(Cases, GiveTheStatedAnswers) {
  const std::vector<std::string> files =
      absl::StrSplit(ReadSource("tests/trident/cases/" + GetParam() + ".yaml"), "\n---\n");
  for (const std::string& file : files) EXPECT_GT(CheckStatedAnswers(file), 0) << file;
}

INSTANTIATE_TEST_SUITE_P(, Cases, ::testing::Values("builtins", "steps", "states", "lua", "refusals"),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace trident::testing
