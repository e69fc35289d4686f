#include "drpc-server/programs/output.h"

#include <gmock/gmock.h>

#include <random>
#include <vector>

namespace drpc {
namespace {

using testing::ElementsAre;

class OutputTest : public testing::Test {
 protected:
  std::vector<std::string> lines_;
  Output output_{[this](std::string_view line) { lines_.emplace_back(line); }};
  trident::Deadline now_ = trident::Clock::now();
};

TEST_F(OutputTest, LinesDoNotDependOnHowTheBytesArrive) {
  const std::string longest(Output::kLongestLine, 'x');
  const std::string text = "one\r\n\n" + longest + "\n" + longest + "cut\nno end";
  std::mt19937 random(1);
  for (int round = 0; round < 50; ++round) {
    lines_.clear();
    for (size_t at = 0, size = 0; at < text.size(); at += size) {
      size = 1 + random() % (1 << round % 16);
      output_.Add(std::string_view(text).substr(at, size), now_);
    }
    output_.End();
    ASSERT_THAT(lines_, ElementsAre("one", "", longest, longest + "...", "no end"));
  }
}

TEST_F(OutputTest, DropsLinesPastItsAllowanceUntilThatRefills) {
  const size_t allowed = Output::kBurstBytes / Output::kLineCost;
  output_.Add(std::string(allowed + 5, '\n') + "la", now_);
  EXPECT_EQ(lines_.size(), allowed);
  lines_.clear();
  output_.Add("ter\n", now_ + std::chrono::seconds(1));
  EXPECT_THAT(lines_, ElementsAre("(5 lines were dropped: the program prints too fast)", "later"));
}

TEST_F(OutputTest, ItsTailIsWholeLinesThatAreSafeToPrint) {
  output_.Add(std::string(5000, 'x') + "\nGrüße\r\n\x1B[2J\n", now_);
  EXPECT_EQ(output_.Tail(), "Grüße\n?[2J");
  output_.Add("\xFF", now_);
  EXPECT_EQ(output_.Tail(), "Gr????e\n?[2J\n?");
}

}  // namespace
}  // namespace drpc
