#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>

#include "tests/trident/support.h"

namespace trident {
namespace {

TEST(JsonWriter, SpellsAShortDecimalAsItWasTyped) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 20'000; ++round) {
    std::string typed =
        (random() % 2 == 0 ? "-" : "") + std::to_string(random() % 1'000'000'000 >> random() % 32) + ".";
    typed +=
        std::to_string(1'000'000 + random() % 1'000'000).substr(1, random() % 6) + std::to_string(1 + random() % 9);
    ASSERT_EQ(ToJson(std::stod(typed)), typed);
  }
  EXPECT_EQ(ToJson(Value::List({0.0, -0.0, 2.0, 1e9, 1e-7, 0.1 + 0.2})),
            "[0.0,-0.0,2.0,1000000000.0,1e-07,0.30000000000000004]");
}

TEST(JsonWriter, AnyDoubleReadsBackTheSame) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 20'000; ++round) {
    const double near = static_cast<double>(random() % 1'000'000'000'000) / 1000;
    for (const double number : {std::bit_cast<double>(random()), std::nextafter(near, 0), std::nextafter(near, 1e99)}) {
      if (std::isfinite(number)) {
        ASSERT_EQ(std::strtod(ToJson(number).c_str(), nullptr), number);
      }
    }
  }
}

TEST(JsonWriter, EscapesWhatJsonMustAndNothingElse) {
  const std::vector<std::pair<std::string, std::string>> pieces = {
      {"\"", "\\\""}, {"\\", "\\\\"}, {"\n", "\\n"}, {"\x1F", "\\u001F"}, {{'\0'}, "\\u0000"}, {"\t", "\\t"},
      {" ", " "},     {"!#", "!#"},   {"[]", "[]"},  {"\x7F", "\x7F"},    {"¢ܜ", "¢ܜ"},        {"a/b c", "a/b c"}};
  std::mt19937 random(1);
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    std::string expected;
    for (size_t left = random() % 14; left > 0; --left) {
      const auto& [piece, written] = pieces[random() % 4 == 0 ? random() % 6 : 6 + random() % 6];
      text += piece;
      expected += written;
    }
    ASSERT_EQ(ToJson(text), '"' + expected + '"');
  }
}

}  // namespace
}  // namespace trident
