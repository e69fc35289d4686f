// Topology files as people save them, their limits, their arguments, and explanations. cases/refusals.yaml has the
// errors in what a file says.
#include "trident/topology_file.h"

#include "absl/strings/str_replace.h"
#include "tests/trident/model.h"
#include "tests/trident/support.h"

namespace trident::testing {
namespace {

constexpr const char* kShout = R"(# é
functions:
  f:
    - each:
        in: args
        lua: |
          local mark = [[!
          é]]
          return args .. mark
        out: loud
    - project: loud
)";

std::shared_ptr<CompiledTopology> CompileWith(std::string_view yaml, const TopologyFileOptions& options) {
  const absl::StatusOr<TopologyFile> file = ParseTopologyFile(yaml, options);
  if (!file.ok()) throw Error(file.status());
  return Compile(file->topology);
}

std::string RefusalWith(std::string_view yaml, const TopologyFileOptions& options) {
  try {
    CompileWith(yaml, options);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(SavedFiles, GiveTheCleanFilesAnswersAndLines) {
  const auto forms = [](const std::string& clean) {
    const std::string windows = absl::StrReplaceAll(clean, {{"\n", "\r\n"}});
    std::string wide = "\xFF\xFE";
    for (const char byte : absl::StrReplaceAll(windows, {{"é", "\xE9"}})) wide += {byte, '\0'};
    const std::string returns = absl::StrReplaceAll(clean, {{"\n", "\r"}});
    return std::vector{returns,
                       clean,
                       "\xEF\xBB\xBF" + clean,
                       windows,
                       "\xEF\xBB\xBF" + windows,
                       clean + "\n\n---\n",
                       wide,
                       clean.substr(0, clean.size() - 1)};
  };
  for (const std::string& form : forms(kShout)) EXPECT_EQ(Answer(*CompileFile(form), "f", "a"), R"([["a!\né"]])");
  for (const std::string& form : forms(absl::StrReplaceAll(kShout, {{"project: loud", "project: lout"}}))) {
    EXPECT_TRUE(Contains(RefusalOfFile(form), R"(t.yaml:11: function "f", step 2 (project): no field "lout")"));
  }
}

TEST(SavedFiles, AreRefusedWithTheCause) {
  EXPECT_TRUE(Contains(RefusalOfFile(absl::StrReplaceAll(kShout, {{"é", "\xE9"}})), "save the file as UTF-8"));
  EXPECT_TRUE(Contains(RefusalOfFile("```yaml\nname: a\n```"), "remove the Markdown fence"));
  EXPECT_TRUE(Contains(RefusalOfFile("name:\u00A0a\nfunctions:\n  f: []"), "line 1 has a no-break space"));
  EXPECT_EQ(RefusalOfFile("name: a\n---\nname: b"),
            "t.yaml:3: a second YAML document starts here, but the file may have only one");
  EXPECT_TRUE(Contains(ReadTopologyFile({.path = "absent.yaml"}).status().ToString(),
                       "absent.yaml: cannot read the file: No such file"));
  EXPECT_TRUE(Contains(ReadTopologyFile({.path = "."}).status().ToString(), "Is a directory"));
}

TEST(SavedFiles, WhenDamagedAreReadOrRefusedWithALine) {
  const std::string whole = ReadSource("tests/trident/cases/states.yaml");
  const std::string clean = whole.substr(0, whole.find("  add: "));
  for (uint64_t seed = 0; seed < 400; ++seed) {
    Dice dice(seed);
    std::string text = clean;
    text.replace(dice.Below(text.size()), dice.Below(4),
                 dice.Pick<std::string>({"", "", "x", " ", "\n", ",", ":", "[", "]", "{", "}", "\"", "*", "&", "${"}));
    const std::string refusal = RefusalOfFile(text);
    EXPECT_TRUE(refusal.empty() || (refusal.starts_with("t.yaml:") && std::isdigit(refusal[7]))) << seed << refusal;
  }
}

TEST(FileLimits, RefuseWhatIsHugeDeepOrWide) {
  const std::string padded = kShout + std::string(kMaxTopologyFileBytes - std::strlen(kShout), '\n');
  EXPECT_TRUE(Contains(RefusalOfFile(padded + "\n"), "over the limit of 8388608 bytes"));
  EXPECT_TRUE(Contains(RefusalOfFile("a: [" + Repeated("1,", 600'000) + "]"), "limit of 500000 values"));
  for (const char* opening : {"[", "{a: ", "- ", "? "}) {
    EXPECT_TRUE(Contains(RefusalOfFile(Repeated(opening, 100'000)), "deeper than the limit of 100")) << opening;
  }

  // Each line holds the one before: once or ten times, by an alias or by an argument.
  const auto chain = [](int lines, const std::string& line) {
    std::string text = "arguments:\n  a0: &a0 {k: text}\n";
    for (int i = 1; i <= lines; ++i) {
      text += absl::StrReplaceAll("  aN: &aN " + line + "\n", {{"N", std::to_string(i)}, {"M", std::to_string(i - 1)}});
    }
    return text + "name: ${a" + std::to_string(lines) + "}";
  };
  EXPECT_TRUE(Contains(RefusalOfFile(chain(200, "[*aM]")), "deeper than the limit of 100"));
  EXPECT_TRUE(Contains(RefusalOfFile(chain(30, "[" + Repeated("*aM, ", 10) + "]")), "limit of 500000 values"));
  EXPECT_TRUE(Contains(RefusalOfFile(chain(30, "{<<: [" + Repeated("*aM, ", 10) + "]}")), "limit of 500000 values"));
  EXPECT_TRUE(Contains(RefusalOfFile(chain(12, "[" + Repeated("'${aM}', ", 10) + "]")), "limit of 500000 values"));
}

TEST(FileLimits, RefusePlansThatAreLongOrWide) {
  const std::string start = "functions: {f: [&s {each: {in: args, fn: lower, out: args}}";
  EXPECT_EQ(Answer(*CompileFile(start + Repeated(", *s", 4000) + "]}"), "f", "A"), R"([["a"]])");
  EXPECT_TRUE(Contains(RefusalOfFile(start + Repeated(", *s", 6000) + "]}"), "at most 5000 operators"));
  EXPECT_TRUE(Contains(RefusalOfFile(start + ", {project: [" + Repeated("a, ", 1001) + "]}]}"), "at most 1000 fields"));
}

TEST(Arguments, FillValuesButNotScripts) {
  constexpr std::string_view kFile = R"yaml(
    arguments: {n: 2, code: "01", fields: [w], tail: "<${n}>"}
    functions:
      f:
        - map: {in: args, fn: split, out: "${fields}"}
        - first_n: {n: "${n}"}
        - each: {fn: constant, with: {value: ["${n}", "${code}", "${tail}$${n}"]}, out: values}
        - each: {lua: "return '${n}'", out: script}
    )yaml";
  EXPECT_EQ(Answer(*CompileFile(kFile), "f", "a"), R"([["a",[2,"01","<2>${n}"],"${n}"]])");
  EXPECT_EQ(Answer(*CompileWith(kFile, {.arguments = {{"n", "1"}, {"code", "7"}}}), "f", "a b"),
            R"([["a",[1,"7","<1>${n}"],"${n}"]])");
  EXPECT_TRUE(Contains(RefusalWith(kFile, {.arguments = {{"cod", "1"}}}), R"(did you mean "code"?)"));
  EXPECT_TRUE(Contains(RefusalWith(kFile, {.arguments = {{"n", "1}, x: {"}}}), "`n` must be a whole number"));
}

TEST(Arguments, FromTheEnvironmentStayOutOfErrorsAndExplanations) {
  const TopologyFileOptions options{.environment = [](const std::string& /*name*/) { return "(s3cret"; }};
  const auto file = [](const std::string& step) { return "functions: {f: [{" + step + "}]}"; };
  const auto compiled = CompileWith(file("map: {in: args, fn: append, with: {text: '${env:KEY}'}, out: r}"), options);
  EXPECT_EQ(Answer(*compiled, "f", ""), R"([["(s3cret"]])");
  EXPECT_FALSE(Contains(compiled->Explain() + compiled->ExplainDot(), "s3cret"));
  for (const char* step : {"first_n: {n: '${env:KEY}'}", "project: '${env:KEY}'",
                           "filter: {in: args, fn: matches, with: {pattern: 'a${env:KEY}'}}"}) {
    const std::string refusal = RefusalWith(file(step), options);
    EXPECT_TRUE(Contains(refusal, "(a hidden value)"));
    EXPECT_FALSE(Contains(refusal, "s3cret")) << refusal;
  }
  const TopologyFileOptions misspelt{.arguments = {{"snice", "1"}}, .environment = options.environment};
  EXPECT_TRUE(Contains(RefusalWith(file("project: '${env:KEY}'"), misspelt), R"(no argument "snice")"));
}

TEST(Explanations, ShowFusedStagesAndHowAggregatesCombine) {
  const auto compiled = CompileFile(R"(
    functions:
      'a "b"':
        - each: {in: args, fn: split, out: word}
        - filter: {in: word, fn: not_null}
        - group_by: word
        - aggregate: {fn: count, out: n}
        - aggregate: {in: n, lua: {init: return 0, reduce: return acc + n}, out: n}
    )");
  EXPECT_EQ(compiled->Explain(), R"(function "a \"b\""
  stage 1
    the call's [args]
    cut [args] into morsels
    each split [args] -> [word]
    filter not_null [word]
    aggregate count by [word] (two stages: partial on each thread, then merged)
  stage 2
    results of stage 1
    aggregate lua [n] (one stage: rows in input order)
  stage 3
    results of stage 2
    reply with the rows of [n]
)");
  const std::string dot = compiled->ExplainDot();
  EXPECT_TRUE(dot.starts_with("digraph topology {"));
  EXPECT_TRUE(Contains(dot, R"(label="function \"a \\\"b\\\"\"";)"));
  EXPECT_TRUE(Contains(dot, R"(label="stage 3";)"));
  EXPECT_TRUE(Contains(dot, "p0_0 -> p0_1;"));
}

}  // namespace
}  // namespace trident::testing
