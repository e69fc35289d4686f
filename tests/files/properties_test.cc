// The readers against plain ones, on random text. DRPC_FUZZ_ROUNDS asks for a longer run.
#include <hwy/targets.h>

#include <cstdlib>
#include <random>

#include "tests/files/support.h"
#include "trident/data/json_reader.h"
#include "trident/text.h"

namespace trident::files {
namespace {

class PropertiesTest : public FilesTest {
 protected:
  static size_t Rounds() {
    const char* rounds = std::getenv("DRPC_FUZZ_ROUNDS");
    return rounds == nullptr ? 400 : std::stoul(rounds);
  }

  size_t Below(size_t limit) { return random_() % limit; }
  std::string OneOf(const Lines& choices) { return choices[Below(choices.size())]; }

  // The good rows, then the places of the bad ones, then any failure's.
  Lines Outcome(const FileSourceOptions& options) {
    Lines good;
    Lines bad;
    try {
      Reading reading(options);
      for (Lines rows; !(rows = reading.Next(1 + Below(40))).empty();) {
        for (const std::string& row : rows) {
          row[0] == '[' ? good.push_back(row)
                        : bad.push_back(std::to_string(std::stoul(row.substr(row.find(':') + 1))));
        }
      }
    } catch (const Error& error) {
      const std::string text = error.what();
      bad.push_back("fails at " + std::to_string(std::stoul(text.substr(text.find(':') + 1))));
    }
    good.insert(good.end(), bad.begin(), bad.end());
    return good;
  }

  std::mt19937 random_{7};
};

// One character at a time.
class PlainCsv {
 public:
  explicit PlainCsv(std::string text) : text_(std::move(text)) {
    if (!text_.ends_with('\n')) text_ += '\n';
  }

  Lines Outcome(size_t width) {
    Lines good;
    Lines bad;
    while (at_ < text_.size()) {
      const std::string line = std::to_string(1 + std::count(text_.begin(), text_.begin() + at_, '\n'));
      const size_t start = at_;
      std::vector<Value> cells;
      sound_ = true;
      do {
        cells.emplace_back(Cell());
      } while (at_ < text_.size() && text_[at_++] == ',');
      const std::string row = text_.substr(start, at_ - start);
      if (unclosed_) {
        bad.push_back("fails at " + line);
      } else if (start != 0 && row.find_first_not_of(", \t\r\n") != std::string::npos) {
        sound_&& cells.size() == width&& IsUtf8(row) ? good.push_back(ToJson(Value::List(cells))) : bad.push_back(line);
      }
    }
    good.insert(good.end(), bad.begin(), bad.end());
    return good;
  }

 private:
  std::string Cell() {
    const size_t first = text_.find_first_not_of(' ', at_);
    if (text_[first] != '"') return Rest();
    std::string cell;
    for (at_ = first + 1; at_ < text_.size() && (text_[at_] != '"' || text_[++at_] == '"'); ++at_) cell += text_[at_];
    unclosed_ = at_ == text_.size();
    sound_ &= unclosed_ || Rest().find_first_not_of(" \r") == std::string::npos;
    return cell;
  }

  std::string Rest() {
    const size_t start = std::exchange(at_, text_.find_first_of(",\n", at_));
    std::string rest = text_.substr(start, at_ - start);
    while (text_[at_] == '\n' && rest.ends_with('\r')) rest.pop_back();
    return rest;
  }

  std::string text_;
  size_t at_ = 0;
  bool sound_ = true;
  bool unclosed_ = false;
};

TEST_F(PropertiesTest, CsvAgreesWithAPlainReaderOnEveryInstructionSet) {
  const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  for (size_t round = 0; round < Rounds(); ++round) {
    hwy::SetSupportedTargetsForTest(targets[round % targets.size()]);
    const size_t noise = Below(3) == 0 ? 1000 : 1 + Below(30);
    std::string text = "a,b,c\n";
    for (size_t cell = 0, cells = 3 * Below(60); cell < cells; ++cell) {
      text += OneOf({"", "x", "é", " y ", std::string(Below(90), 'z'), R"("")", R"("q")", "\"a,\n\"", R"("""""")"});
      while (Below(noise + 1) == 0) text += OneOf({"\"", "\"\"", ",", "\n", "\r", " ", "\t", "x", "\xC3", " \""});
      text += cell % 3 == 2 ? OneOf({"\n", "\r\n"}) : ",";
    }
    if (Below(2) == 0) text.pop_back();
    ASSERT_EQ(Outcome({Put("a.csv", text), {{"a"}, {"b"}, {"c"}}}), PlainCsv(text).Outcome(3)) << text;
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST_F(PropertiesTest, JsonLinesAgreeWithAParserOfEachLine) {
  const Lines names = {"a", "b.c", "l.0", "a long key of more than sixteen bytes"};
  const auto value = [&] {
    if (Below(12) != 0) return OneOf({"0", "-7", std::to_string(random_()), "1.5", "true", "false", "null", "\"é x\""});
    return OneOf({"01",
                  "-",
                  "1.",
                  "-0",
                  "-0.0",
                  "1e3",
                  "1.5E-2",
                  "12345678901234567",
                  "99999999999999999999",
                  "nul",
                  R"("\n")",
                  "\"\t\"",
                  "\"",
                  "[]",
                  "{}",
                  R"({"c":1})",
                  "[[]]",
                  "[2]",
                  "",
                  "1 ",
                  "\"\xC3\""});
  };
  for (size_t round = 0; round < Rounds(); ++round) {
    std::string shape = "{";
    for (size_t members = 1 + Below(4); members > 0; --members) {
      shape += OneOf({R"("a":@)", R"("a" : @)", R"("b":{"c":@,"d":@})", R"("b.c":@)", R"("b":@)", R"("l":[@,@])",
                      R"("x":[{"a":@},[]])", R"("\u0061":@)", '"' + names[3] + "\":@"});
      shape += members > 1 ? "," : OneOf({"}", "} \r"});
    }
    std::string text;
    Lines good;
    Lines bad;
    Budget budget;
    Arena arena(budget);
    JsonReader json(budget);
    for (size_t line = 1; line <= 60; ++line) {
      std::string row;
      for (const char c : shape) row += c == '@' ? value() : std::string(1, Below(500) == 0 ? 'k' : c);
      text += row + '\n';
      try {
        json.Parse(arena.CopyText(row));
        std::vector<Value> values;
        for (const std::string& name : names) values.emplace_back(json.At(JsonPath(name), arena));
        good.push_back(ToJson(Value::List(values)));
      } catch (const Error&) {
        bad.push_back(std::to_string(line));
      }
    }
    good.insert(good.end(), bad.begin(), bad.end());
    ASSERT_EQ(Outcome({Put("a.jsonl", text), {{names[0]}, {names[1]}, {names[2]}, {names[3]}}}), good) << text;
  }
}

}  // namespace
}  // namespace trident::files
