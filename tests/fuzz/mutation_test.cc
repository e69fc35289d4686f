#include <gtest/gtest.h>

#include <random>

#include "absl/strings/escaping.h"
#include "tests/fuzz/parsers.h"

namespace drpc::fuzz {
namespace {

std::string Mutate(std::string text, std::mt19937& random) {
  for (size_t changes = 1 + random() % 3; changes > 0 && !text.empty(); --changes) {
    const size_t place = random() % text.size();
    const std::string piece = text.substr(random() % text.size(), 1 + random() % 12);
    switch (random() % 4) {
      case 0:
        text[place] = static_cast<char>(random());
        break;
      case 1:
        text[place] = piece[0];
        break;
      case 2:
        text.insert(place, piece);
        break;
      default:
        text.erase(place, piece.size());
    }
  }
  return text;
}

TEST(Parsers, AcceptTheirSamplesAndAreSoundOnDamagedOnes) {
  std::mt19937 random(1);
  for (const Parser& parser : Parsers()) {
    size_t refused = 0;
    for (const std::string& sample : parser.samples) {
      EXPECT_TRUE(parser.Accepts(sample)) << parser.name << ": " << sample;
      for (int round = 0; round < 300; ++round) {
        const std::string input = Mutate(sample, random);
        EXPECT_NO_THROW(refused += parser.Accepts(input) ? 0 : 1) << parser.name << ": " << absl::CHexEscape(input);
      }
    }
    EXPECT_GT(refused, 0) << parser.name;
  }
}

}  // namespace
}  // namespace drpc::fuzz
