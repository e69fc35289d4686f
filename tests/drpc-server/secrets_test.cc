#include "trident/text/secrets.h"

#include <gmock/gmock.h>

#include <random>

#include "trident/text/message.h"

namespace trident {
namespace {

std::string Shown(const std::string& text, const std::string& secret) { return WithoutSecrets(text, {&secret, 1}); }

TEST(Secrets, AreHiddenWhenEscapedOrCutShort) {
  std::mt19937 random(1);
  const std::string_view letters = "QQQZZZ\"\\\n";
  for (int round = 0; round < 500; ++round) {
    std::string secret(4 + random() % 150, ' ');
    for (char& letter : secret) letter = letters[random() % letters.size()];
    const std::string header = std::string(random() % 70, 'a') + secret;
    for (const std::string& text : {header, Quote(header), ToJson(header), Describe(ValueView(header))}) {
      ASSERT_EQ(Shown(text, secret).find_first_of("QZ"), std::string::npos) << Shown(text, secret);
    }
  }
}

TEST(Secrets, OfAFewBytesAreHiddenOnlyBetweenQuotes) {
  EXPECT_EQ(Shown(R"(a.yaml:12: "12" or '12' of 120...)", "12"),
            R"-(a.yaml:12: "(a hidden value)" or '(a hidden value)' of 120...)-");
  EXPECT_EQ(Shown(R"(no field "")", ""), R"(no field "")");
}

}  // namespace
}  // namespace trident
