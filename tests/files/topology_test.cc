// Files in topology files, through the real runner.
#include "tests/files/support.h"
#include "trident/topology_file.h"

namespace trident::files {
namespace {

using testing::HasSubstr;

class TopologyTest : public FilesTest {
 protected:
  absl::Status Run(const std::string& source, const std::string& rest) const {
    const std::string text = "streams:\n  s:\n    source: {type: file, " + source + "}\n    " + rest;
    const absl::StatusOr<TopologyFile> file = ParseTopologyFile(text, {.path = Path("t.yaml")});
    if (!file.ok()) return file.status();
    const auto compiled = file->topology.Compile();
    return compiled.ok() ? (*compiled)->Load() : compiled.status();
  }
};

TEST_F(TopologyTest, SettingsReachTheReader) {
  Put("in.dat", "junk\n\xE9 : 1,5\n\"b:2\n");
  ASSERT_EQ(Run("path: in.dat, format: csv, fields: {w: string, x: double}, encoding: latin1, skip_lines: 1, "
                "delimiter: ':', header: false, quotes: false, trim: true, decimal_comma: true, max_line_bytes: 99",
                "steps: [{sink: {type: file, path: out.jsonl}}]"),
            absl::OkStatus());
  EXPECT_EQ(Get("out.jsonl"), "{\"w\":\"é\",\"x\":1.5}\n{\"w\":\"\\\"b\",\"x\":2.0}\n");
}

TEST_F(TopologyTest, AHeaderNeedNotBeSpelledAsTheStepsDo) {
  Put("in.csv", " Vote Count ,Town\n2,Oslo\n");
  ASSERT_EQ(Run("path: in.csv",
                "steps: [{each: {in: vote_count, fn: to_int, out: vote_count}}, "
                "{sink: {type: file, path: out.jsonl}}]"),
            absl::OkStatus());
  EXPECT_EQ(Get("out.jsonl"), "{\"vote_count\":2,\"Town\":\"Oslo\"}\n");
}

TEST_F(TopologyTest, RowsKeepTheirOrderAndBadOnesAreSetAside) {
  std::string in = "n,text\n";
  std::string out = in;
  for (int n = 0; n < 100'000; ++n) {
    const std::string row = std::to_string(n) + ",\"a\nb\"\n";
    in += n == 70'000 ? "x,y\n" : row;
    out += n == 70'000 ? "" : row;
  }
  Put("in.csv", in);
  const std::string source = "path: in.csv, fields: {n: int, text: string}";
  EXPECT_THAT(std::string(Run(source, "steps: [{sink: {type: file, path: part.csv}}]").message()),
              HasSubstr("in.csv:140002: "));
  ASSERT_EQ(Run(source,
                "steps: [{sink: {type: file, path: out.csv}}]\n"
                "    on_error: {then: skip, dead_letters: {type: file, path: bad.jsonl}}"),
            absl::OkStatus());
  EXPECT_TRUE(Get("out.csv") == out);
  EXPECT_THAT(Get("bad.jsonl"), HasSubstr("in.csv:140002\",\"row\":\"x,y\""));
}

TEST_F(TopologyTest, WrongSettingsAreRefusedWithTheirLine) {
  for (const char* source : {"path: a, format: cvs", "path: a, format: table", "path: a, delimiter: ab",
                             "path: a, encoding: nope", "path: '**/a'", "path: a, format: lines, fields: [a, b]"}) {
    EXPECT_THAT(std::string(Run(source, "steps: []").message()), HasSubstr("t.yaml:3: ")) << source;
  }
}

}  // namespace
}  // namespace trident::files
