#include "client/command/formats.h"

#include <gtest/gtest.h>

#include "client/command/latencies.h"

namespace drpc::command {
namespace {

trident::Table Sample() {
  trident::TableBuilder table({{"word"}, {"n"}});
  table.Add({"日本", 7});
  table.Add({"a,\"b\"", -120});
  table.Add({"", nullptr});
  return std::move(table).Finish();
}

TEST(FormatsTest, ATableAlignsByWidthOnScreen) {
  EXPECT_EQ(FormatTable(Sample()),
            "word      n\n"
            "日本      7\n"
            "a,\"b\"  -120\n"
            "       null");
}

TEST(FormatsTest, CsvQuotesAndTellsEmptyFromNull) {
  EXPECT_EQ(FormatCsv(Sample()), "word,n\n日本,7\n\"a,\"\"b\"\"\",-120\n\"\",");
}

TEST(FormatsTest, JsonHasAnObjectForEachRow) {
  EXPECT_EQ(FormatJson(Sample()), R"([{"word":"日本","n":7},{"word":"a,\"b\"","n":-120},{"word":"","n":null}])");
}

TEST(FormatsTest, CsvKeepsFormulasAsText) {
  trident::TableBuilder table({{"=name"}});
  for (const char* text : {"=1+1", "+a", "-1.5", "-x", "@a", " =1", "\t=1", "a;=1", "a=1"}) table.Add({text});
  EXPECT_EQ(FormatCsv(std::move(table).Finish()), "'=name\n'=1+1\n'+a\n-1.5\n'-x\n'@a\n' =1\n\"'\t=1\"\n\"a;=1\"\na=1");
}

TEST(FormatsTest, TerminalsAreShownControlsRatherThanSentThem) {
  EXPECT_EQ(ForTerminal("\x1b[2Jé\n\xc2\x9b\xff"), R"(\x1b[2Jé\n\u{9b}\xff)");
  EXPECT_EQ(ForTerminal(std::string{'\xe2', '\x80', '\xae', '\0'}), R"(\u{202e}\x00)");
}

TEST(LatenciesTest, GivesQuantiles) {
  Latencies latencies;
  EXPECT_EQ(latencies.Microseconds(0.5), 0);
  for (int i = 1; i <= 10'000; ++i) latencies.Add(std::chrono::microseconds(i));
  EXPECT_NEAR(latencies.Microseconds(0.5), 5000, 10);
  EXPECT_NEAR(latencies.Microseconds(0.99), 9900, 20);
}

}  // namespace
}  // namespace drpc::command
