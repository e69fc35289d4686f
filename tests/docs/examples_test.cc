// The examples' topology files give the answers that their comments state.
#include "examples/word-count/word_count.h"
#include "tests/docs/snippet.h"
#include "tests/trident/support.h"

namespace trident::testing {
namespace {

TEST(Examples, GiveTheStatedAnswers) {
  for (const std::string name : {"join", "reach", "top-words", "word-count"}) {
    SCOPED_TRACE(name);
    CheckYamlSnippet(ReadSource("examples/" + name + "/topology.yaml"));
  }
}

TEST(Examples, CountDistinctWordsInEachOfThreeWays) {
  const auto file = CompileFile(ReadSource("examples/word-count/topology.yaml"));
  const auto cpp = Compile(WordCountTopology());
  for (const auto& [text, count] : {std::pair("", "[[0]]"), std::pair(" a  b é b ", "[[3]]")}) {
    EXPECT_EQ(Answer(*file, "word-count", text), count);
    EXPECT_EQ(Answer(*cpp, "word-count", text), count);
    EXPECT_EQ(Answer(*cpp, "word-count-lambdas", text), count);
  }
}

}  // namespace
}  // namespace trident::testing
