// What the text of a file means.
#include "tests/files/support.h"

namespace trident::files {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

auto Says(const std::string& place, const std::string& words) { return AllOf(StartsWith(place), HasSubstr(words)); }

class ReadingTest : public FilesTest {
 protected:
  Lines Read(const std::string& name, std::string_view text, Schema fields = {}, TextOptions options = {}) {
    return ReadAll({.path = Put(name, text), .fields = std::move(fields), .text = std::move(options)});
  }

  const Schema votes_ = {{"state", Type::kString}, {"vote_count", Type::kInt}};
};

TEST_F(ReadingTest, LinesKeepBlankOnesAndLoseTheirEnds) {
  for (const char* text : {"a\n\n b\n", "a\r\n\r\n b\r\n", "a\r\r b\r",
                           "\xEF\xBB\xBF"
                           "a\n\r\n b"}) {
    EXPECT_EQ(Read("a.txt", text), Rows({"a", "", " b"})) << text;
  }
  EXPECT_EQ(Read("a.txt", "10%\r20%\n'=\"x\n"), Rows({"10%\r20%", "'=\"x"}));
  EXPECT_THAT(Read("a.txt", ""), IsEmpty());
}

TEST_F(ReadingTest, CsvAsPeopleSaveItGivesTheCleanResult) {
  for (const char* text : {
           "state,vote_count\nOH,1\n\"New\nYork\",2\n",
           "state,vote_count\nOH,1\n\"New\nYork\",2",
           "\xEF\xBB\xBF\"state\",\"vote_count\"\r\n\"OH\",\"1\"\r\n\"New\r\nYork\",\"2\"\r\n",
           "state,vote_count\rOH,1\r\"New\nYork\",2\r",
           "state,vote_count\r\r\nOH,1\r\r\n\"New\nYork\",2\r\r\n",
           "state;vote_count\nOH;1\n\"New\nYork\";2\n",
           "sep=;\nstate;vote_count\nOH;1\n\"New\nYork\";2\n",
           "state\tvote_count\nOH\t1\n\"New\nYork\"\t2\n",
           " STATE ,Vote Count\nOH,1\n\"New\nYork\",2\n",
           "state, vote_count\nOH , 1\n \"New\nYork\" , 2.0\n",
           "\n\nstate,vote_count\n\nOH,1\n,\n   \n\"New\nYork\",2\n\n,\n",
           "Votes by state,\nstate,vote_count\nOH,1\n\"New\nYork\",2\n",
           "Votes\nAs of Monday, 5 November\n\nstate,vote_count,\nOH,1,\n\"New\nYork\",2\n",
       }) {
    EXPECT_THAT(Read("a.csv", text, votes_), ElementsAre(R"(["OH",1])", R"(["New\nYork",2])")) << text;
  }
}

TEST_F(ReadingTest, WithoutFieldsTheHeaderNamesThem) {
  for (const char* text : {"a,b,c\n1,2,3\n4,5,6\n", "Title\n\n a ;b;c;\n1;2;3;\n4;5;6;\n",
                           "Sales, 2024\n\na,b,c\n1,2,3\n4,5,6\n", "Title,,\n,,\na,b,c\n1,2,3\n4,5,6\n"}) {
    Reading reading({.path = Put("a.csv", text)});
    ASSERT_EQ(reading.schema.size(), 3) << text;
    EXPECT_EQ(reading.schema[0].name, "a");
    EXPECT_THAT(reading.Next(), ElementsAre(R"(["1","2","3"])", R"(["4","5","6"])")) << text;
  }
  EXPECT_THAT(Read("a.csv", "a;b\n1,5;2,5\n3,5;4\n"), ElementsAre(R"(["1,5","2,5"])", R"(["3,5","4"])"));
  EXPECT_THAT(Read("a.csv", "name\nBob\nAl\nSmith, J\n"),
              ElementsAre(R"(["Bob"])", R"(["Al"])", Says("a.csv:4", "2 cells")));
  EXPECT_EQ(Read("a.csv", "w\na\nw;b\nc\n", {{"w"}}), Rows({"a", "w;b", "c"}));
  EXPECT_EQ(Read("a.csv", "W\nw;b\n1;2\n", {{"w"}}), Rows({"1"}));
  EXPECT_EQ(Reading({.path = Put("a.csv", ",n\n0,5\n")}).schema[0].name, "column1");
  EXPECT_THAT(Read("a.csv", "1,2\n3,4\n", {}, {.header = false}), ElementsAre(R"(["1","2"])", R"(["3","4"])"));
}

TEST_F(ReadingTest, WhatIsUnclearNamesTheLineAndTheSetting) {
  EXPECT_THAT(Read("a.csv", "a;b,c\n1;2,3\n"), ElementsAre(Says("a.csv:1:", "`delimiter`")));
  EXPECT_THAT(Read("a.csv", "stat,vote_count\nOH,1\n", votes_), ElementsAre(Says("a.csv:1:", "did you mean \"stat\"")));
  EXPECT_THAT(Read("a.csv", "OH,1\nNY,2\n", votes_), ElementsAre(Says("a.csv:1:", "`header: false`")));
  EXPECT_THAT(Read("a.csv", "a,b,a\n1,2,3\n"), ElementsAre(Says("a.csv:1:", "more than once")));
  EXPECT_THAT(Read("a.csv", "a,b\n1,2\n3,\"4\n5,6\n"), ElementsAre(Says("a.csv:3:", "never closes")));
  EXPECT_THAT(Read("a.csv", "\"a,b\n1,2\n", votes_), ElementsAre(Says("a.csv:1:", "never closes")));
  EXPECT_THAT(Read("a.csv", "a;b\n1,5;x\n", {{"a", Type::kDouble}}), ElementsAre(Says("a.csv:2:", "`decimal_comma")));
  EXPECT_THAT(Read("a.csv", "a;b\n1,5;x\n1.500;y\n", {{"a", Type::kDouble}}, {.decimal_comma = true}),
              ElementsAre("[1.5]", StartsWith("a.csv:3:")));
  EXPECT_THAT(Read("a.dat", "OH,1\n", votes_), ElementsAre(HasSubstr("`format`")));
  EXPECT_THAT(ReadAll({.path = Path("none.txt")}), ElementsAre("none.txt: no such file"));
}

TEST_F(ReadingTest, BadRowsAreListedWithTheirLines) {
  EXPECT_THAT(
      Read("a.csv", "state,vote_count\n\"a\nb\",1\nshort\n\nx,1.000\n\"q\"x,2\nl,1,\n\xE9,3\n5\" disk,\n", votes_),
      ElementsAre(R"(["a\nb",1])", R"(["5\" disk",null])", Says("a.csv:4:", "1 cell,"), Says("a.csv:6:", "holds int"),
                  Says("a.csv:7:", "`quotes: false`"), Says("a.csv:8:", "3 cells"), Says("a.csv:9:", "`encoding`")));
  EXPECT_THAT(Read("a.tsv", "a\tb\n\"q\" x\t2\n", {}, {.quotes = false}), ElementsAre(R"(["\"q\" x","2"])"));
}

TEST_F(ReadingTest, ARowIsBadWhetherOrNotItsFieldIsRead) {
  for (const auto& path : {Put("a.csv", "state,vote_count\nOH,x\nNY,1\n"),
                           Put("a.jsonl", "{\"vote_count\":\"x\"}\n{\"state\":\"NY\"}\n")}) {
    Reading reading({.path = path, .fields = votes_});
    reading.wanted[1] = false;
    EXPECT_THAT(reading.Next(), ElementsAre(R"(["NY"])", HasSubstr("holds int")));
  }
}

TEST_F(ReadingTest, CellsGetTheirTypes) {
  const Schema fields = {{"i", Type::kInt}, {"d", Type::kDouble}, {"b", Type::kBool}, {"s", Type::kString}};
  EXPECT_THAT(
      Read("a.csv",
           "i,d,b,s\n-12,1e3,TRUE, x\n,,,y\n+9223372036854775807,-.5,no,\n1234567890123456,2,0,''\n"
           "9223372036854775808,1,1,\n-,1,1,\n",
           fields),
      ElementsAre(R"([-12,1000.0,true," x"])", R"([null,null,null,"y"])", R"([9223372036854775807,-0.5,false,""])",
                  R"([1234567890123456,2.0,false,"''"])", StartsWith("a.csv:6:"), StartsWith("a.csv:7:")));
}

TEST_F(ReadingTest, AKeyThatTheFirstRowsLackIsNotLostInSilence) {
  std::string text;
  for (int row = 0; row < 10'000; ++row) text += "{\"a\":1}\n";
  const std::string path = Put("a.jsonl", text + "{\"a\":1,\"b\":2}\n");
  EXPECT_THAT(ReadAll({path}).back(), Says("a.jsonl:10001:", "the key \"b\""));
  EXPECT_EQ(ReadAll({path, {{"a"}}}).back(), "[1]");
}

TEST_F(ReadingTest, JsonLinesAreObjects) {
  EXPECT_THAT(Read("a.jsonl", "\xEF\xBB\xBF{\"a\":1}\r\n\r\n{\"b\":[2],\"a\":\"\\u00e9\"}\n[1]\n{\"a\":\n{}"),
              ElementsAre("[1,null]", "[\"é\",[2]]", "[null,null]", Says("a.jsonl:4:", "not an object"),
                          Says("a.jsonl:5:", "not JSON")));
  EXPECT_THAT(Read("a.jsonl", R"({"u":{"id":7},"n":"5","x":2})",
                   {{"u.id", Type::kString}, {"n", Type::kInt}, {"x", Type::kDouble}, {"y", Type::kInt}}),
              ElementsAre(R"(["7",5,2.0,null])"));
  EXPECT_THAT(Read("a.json", "[\n {\n  \"a\": 1\n }\n]\n"), ElementsAre(Says("a.json:1:", "JSON object")));
}

TEST_F(ReadingTest, EncodingsAreNamedNotGuessed) {
  const std::string utf16(
      "\xFF\xFE"
      "a\0\n\0\xE9\0",
      8);
  EXPECT_EQ(Read("a.txt", utf16, {}, {.encoding = "utf-16"}), Rows({"a", "é"}));
  EXPECT_EQ(Read("a.txt", "\x80\n", {}, {.encoding = "windows-1252"}), Rows({"€"}));
  EXPECT_THAT(Read("a.txt", utf16), ElementsAre(Says("a.txt:1:", "`encoding`")));
  EXPECT_THAT(Read("a.txt", utf16.substr(2, 4)), ElementsAre(Says("a.txt:1:", "`encoding`")));
  EXPECT_THAT(Read("a.txt", "a\nb\n\xE9\n", {}, {.encoding = "ascii"}), ElementsAre(Says("a.txt:3:", "`encoding`")));
  EXPECT_THAT(Read("a.txt", "", {}, {.encoding = "klingon"}), ElementsAre(HasSubstr("unknown `encoding`")));
}

TEST_F(ReadingTest, CompressedFilesMayHaveManyMembersAndMustBeWhole) {
  for (const std::string name : {"a.csv.gz", "a.csv.zst"}) {
    const std::string bytes = Compressed(name, "a,b\n1,") + Compressed(name, "") + Compressed(name, "2\n");
    EXPECT_THAT(Read(name, bytes), ElementsAre(R"(["1","2"])"));
    EXPECT_THAT(Read(name, bytes.substr(0, bytes.size() - 3)), ElementsAre(Says(name + ":", "cut short")));
    EXPECT_THAT(Read(name, "a,b\n1,2\n"), ElementsAre(Says(name + ":1:", "damaged")));
  }
}

TEST_F(ReadingTest, ALineHasALimit) {
  const std::string line(300'000, 'x');
  EXPECT_EQ(Read("a.txt", "a\n" + line + "\nb"), Rows({"a", line, "b"}));
  EXPECT_EQ(Read("a.txt", "a\n12345\nb", {}, {.max_line_bytes = 5}), Rows({"a", "12345", "b"}));
  EXPECT_THAT(Read("a.txt", "a\n123456\nb", {}, {.max_line_bytes = 5}),
              ElementsAre(Says("a.txt:2:", "`max_line_bytes`")));
  EXPECT_THAT(Read("a.txt", line, {}, {.max_line_bytes = 1000}), ElementsAre(Says("a.txt:1:", "`max_line_bytes`")));
}

TEST_F(ReadingTest, EachFileOfAGlobHasItsOwnHeader) {
  Put("2.csv", "Vote Count;State\n2;NY\n");
  Put("1.csv", "state,vote_count\nOH,1");
  Put("3.csv", "");
  Put("4.csv/inside", "");
  EXPECT_THAT(ReadAll({.path = Path("*.csv")}), ElementsAre(R"(["OH","1"])", R"(["NY","2"])"));
  EXPECT_EQ(Read("[a].txt", "x"), Rows({"x"}));
}

TEST(ParseRowsTest, TakesLinesForOneFieldAndJsonForSeveral) {
  EXPECT_EQ(ParseRows("{a}\nb", {{"line"}})->at(0, 0), "{a}");
  const Schema schema = {{"word"}, {"n", Type::kInt}};
  const Table table = *ParseRows("{\"n\":1,\"word\":\"a\"}\n\n[\"b\",2]", schema);
  ASSERT_EQ(table.size(), 2);
  EXPECT_EQ(table.at(0, 1), 1);
  EXPECT_EQ(table.at(1, 0), "b");
  EXPECT_EQ(ParseRows("n,word\n3,c", schema, {.format = FileFormat::kCsv})->at(0, 1), 3);
  EXPECT_EQ(ParseRows("", schema)->size(), 0);
  EXPECT_EQ(ParseRows("[\"a\",1]\n[1]", schema).status().message(), "input:2: the row has 1 value for 2 fields");
}

}  // namespace
}  // namespace trident::files
