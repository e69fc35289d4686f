// The quick paths of built-in functions and filters, against plain loops and the libraries that they cut short.
#include <re2/re2.h>

#include <charconv>

#include "absl/strings/ascii.h"
#include "tests/trident/one_step.h"
#include "tests/trident/support.h"
#include "trident/functions/simple_pattern.h"
#include "trident/text/message.h"

namespace trident::testing {
namespace {

using Texts = std::vector<std::string>;

std::string Several(Dice& dice, size_t most, const Texts& pieces) {
  std::string text;
  for (int64_t count = dice.Below(most + 1); count > 0; --count) text += dice.Pick(pieces);
  return text;
}

Texts Mapped(const Function& function, const model::Rows& rows, const Fields& out = {"out"}) {
  return Outcome({{"in"}}, rows, [&](const Stream& in) { return in.Map({"in"}, function, out); });
}

TEST(RandomTexts, HaveTheLengthAndCaseOfTheirCharacters) {
  const std::vector<Texts> others = {{"é", "É", "é"}, {"ß", "SS", "ß"}, {"世", "世", "世"}, {"𐐀", "𐐀", "𐐨"}};
  Dice dice(1);
  model::Rows rows = {{Value()}};
  model::Rows lengths = rows;
  model::Rows uppers = rows;
  model::Rows lowers = rows;
  for (int i = 0; i < 600; ++i) {
    Texts forms(3);
    const int length = i % 150;
    for (int place = 0; place < length; ++place) {
      const std::string ascii(1, static_cast<char>(dice.Below(128)));
      const Texts character = dice.OneIn(100)
                                  ? dice.Pick(others)
                                  : Texts{ascii, absl::AsciiStrToUpper(ascii), absl::AsciiStrToLower(ascii)};
      for (size_t form = 0; form < forms.size(); ++form) forms[form] += character[form];
    }
    const bool bytes = dice.OneIn(10);
    rows.push_back({bytes ? Value(Bytes{forms[0]}) : Value(forms[0])});
    lengths.push_back({bytes ? forms[0].size() : length});
    uppers.push_back({forms[1]});
    lowers.push_back({forms[2]});
  }
  EXPECT_EQ(Mapped(Length(), rows), Lines(lengths));
  EXPECT_EQ(Mapped(Upper(), rows), Lines(uppers));
  EXPECT_EQ(Mapped(Lower(), rows), Lines(lowers));
}

template <typename Number>
void ExpectReadAsByTheLibrary(const Function& function) {
  Dice dice(2);
  const Texts digits = {"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"};
  model::Rows rows;
  model::Rows numbers;
  for (int i = 0; i < 4000; ++i) {
    const std::string text =
        Several(dice, 1, {"-"}) + Several(dice, 19, digits) +
        (dice.OneIn(2) ? "" : dice.Pick(Texts{".", ".", ".", ".", "e", ":", "/", "-"}) + Several(dice, 9, digits));
    Number number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error == std::errc() && end == text.data() + text.size()) {
      rows.push_back({text});
      numbers.push_back({number});
    } else if (i < 400) {
      // The digits of the next row follow it in memory.
      EXPECT_TRUE(Contains(Mapped(function, {{text}, {"12"}})[0], "cannot convert")) << text;
    }
  }
  EXPECT_EQ(Mapped(function, rows), Lines(numbers));
}

TEST(RandomNumbers, AreReadAsByTheLibrary) {
  ExpectReadAsByTheLibrary<int64_t>(ToInt());
  ExpectReadAsByTheLibrary<double>(ToDouble());
}

TEST(RandomNumbers, AreFilteredAsByAPlainLoop) {
  for (uint64_t seed = 0; seed < 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Type type = dice.Pick<Type>({Type::kInt, Type::kDouble});
    const Type held = dice.OneIn(2) ? type : Type::kAny;
    const auto number = [&]() -> Value {
      if (dice.OneIn(300)) return {};
      const bool whole = (type == Type::kInt) != (held == Type::kAny && dice.OneIn(300));
      return whole ? Value(dice.Below(5) - 2) : Value(static_cast<double>(dice.Below(9)) / 2 - 2);
    };
    model::Rows rows(dice.Below(500));
    for (Row& row : rows) row = {number(), number()};
    const auto expect = [&](const Fields& in, const Predicate& predicate, const std::function<bool(const Row&)>& keep) {
      model::Rows kept;
      std::ranges::copy_if(rows, std::back_inserter(kept), keep);
      EXPECT_EQ(Outcome({{"a", held}, {"b", held}}, rows, [&](const Stream& all) { return all.Filter(in, predicate); }),
                Lines(kept));
    };
    const auto positive = [](const Row& row) { return !row[0].is_null() && row[0].as_number() > 0; };
    expect({"a", "b"}, Equals(), [](const Row& row) { return row[0] == row[1]; });
    expect({"a", "b"}, NotNull(), [](const Row& row) { return !row[0].is_null() && !row[1].is_null(); });
    expect({"a"}, CompareTo(">", dice.Pick<Value>({0, 0.25})), positive);
    expect({"a"}, [](double a) { return a > 0; }, positive);
  }
}

TEST(RandomLists, ExplodeIntoTheirItems) {
  Dice dice(3);
  model::Rows rows;
  model::Rows items;
  for (int id = 0; id < 400; ++id) {
    Row list(dice.Pick<size_t>({0, 0, 1, 2, 3, 50}));
    for (Value& item : list) items.push_back({id, item = dice.Below(1000)});
    rows.push_back({id, list.empty() && dice.OneIn(2) ? Value() : Value::List(list)});
  }
  const auto explode = [](const Stream& in) { return in.Each({"list"}, Explode(), {"item"}).Project({"id", "item"}); };
  for (const size_t chunk_rows : {1, 2, 7, 2048}) {
    EXPECT_EQ(Outcome({{"id"}, {"list"}}, rows, explode, chunk_rows), Lines(items)) << chunk_rows;
  }
  EXPECT_TRUE(Contains(Mapped(Explode(), {{Value::List({1})}, {"ab"}})[0], "expected list"));
}

std::string RandomPattern(Dice& dice, int depth = 0) {
  std::string pattern;
  for (int64_t items = 1 + dice.Below(3); items > 0; --items) {
    if (depth < 2 && dice.OneIn(4)) {
      pattern += "(" + RandomPattern(dice, depth + 1) + (dice.OneIn(20) ? ")?" : ")");
      continue;
    }
    pattern += dice.Pick(
        Texts{"a", "a", "b", "1", " ", ".", "\\d", "\\w", "\\W", "\\s", "\\S", "\\.", "[ab]", "[^a]", "[a-b1]"});
    pattern += dice.Pick(Texts{"", "", "", "+", "+", "*", "*", "?", "{2}", "{1,3}", "{2,}"});
    if (dice.OneIn(40))
      pattern += dice.Pick(Texts{"|a", "é", "\\b", "$", "^", "b*?", "[]a]", "[^]a]", "a{0,2}", "(?i)A", "[é]"});
  }
  return depth > 0 ? pattern : (dice.OneIn(6) ? "^" : "") + pattern + (dice.OneIn(5) ? "$" : "");
}

TEST(RandomPatterns, MatchAsInRe2) {
  std::map<SimplePattern::Outcome, int> outcomes;
  for (uint64_t seed = 0; seed < 1500 && !HasFailure(); ++seed) {
    Dice dice(seed);
    const RE2 pattern(RandomPattern(dice));
    const std::optional<SimplePattern> simple = SimplePattern::Of(pattern);
    for (int i = 0; simple && i < 30; ++i) {
      Texts pieces = {"a", "a", "b", "1", " ", ".", "\n", "A"};
      while (dice.OneIn(2)) pieces.push_back(dice.Pick(Texts{"é", "世", std::string(61, 'a'), std::string(31, '-')}));
      const std::string text = Several(dice, 12, pieces);
      const std::string padded = text + Repeated("ab1 ", kTextPadding);
      const std::string_view view(padded.data(), text.size());
      size_t from = !dice.OneIn(4) ? 0 : std::min(text.find('b'), text.size());
      std::vector<re2::StringPiece> groups(dice.OneIn(2) ? 0 : pattern.NumberOfCapturingGroups() + 1);
      const auto by_re2 = [&] {
        return pattern.Match(view, from, view.size(), RE2::UNANCHORED, groups.data(), static_cast<int>(groups.size()));
      };
      const auto places = [&](bool found) {
        std::string said = found ? "match" : "none";
        for (const re2::StringPiece group : std::span(groups).first(found ? groups.size() : 0)) {
          said += Cat(" ", group.data() - view.data(), "+", group.size());
        }
        return said;
      };
      const std::string expected = places(by_re2());
      groups.assign(groups.size(), {});
      const SimplePattern::Outcome outcome = simple->Find(view, from, groups);
      ++outcomes[outcome];
      const bool found =
          outcome == SimplePattern::Outcome::kGaveUp ? by_re2() : outcome == SimplePattern::Outcome::kMatch;
      ASSERT_EQ(places(found), expected) << pattern.pattern() << " in " << text;
    }
  }
  EXPECT_GT(outcomes[SimplePattern::Outcome::kMatch], 5000);
  EXPECT_GT(outcomes[SimplePattern::Outcome::kNoMatch], 5000);
  EXPECT_GT(outcomes[SimplePattern::Outcome::kGaveUp], 200);
}

TEST(Patterns, TakeLinearTimeWhereBacktrackingWouldNot) {
  const std::string text(1 << 20, 'a');
  EXPECT_EQ(Mapped(Regex("a?a*a*a*(b)"), {{text}, {text + "b"}}), Lines({{"b"}}));
}

// With a ? for each number, string or word.
std::string RandomJsonShape(Dice& dice, int depth = 0) {
  if (depth > 0 && (depth > 2 || !dice.OneIn(3))) return "?";
  const bool list = dice.OneIn(depth == 0 ? 10 : 3);
  std::string json = list ? "[" : "{";
  for (int64_t count = dice.Below(4); count > 0; --count) {
    json += Several(dice, 1, {" ", "\n"});
    if (!list)
      json += '"' + dice.Pick(Texts{"a", "a", "b", "c", "a.b", "0", "", "\\u0061", std::string(90, 'k')}) + "\":";
    json += RandomJsonShape(dice, depth + 1) + Several(dice, 1, {" ", "\n"}) + (count > 1 ? "," : "");
  }
  return json + (list ? "]" : "}");
}

std::string RandomJson(Dice& dice, std::string_view shape) {
  const Texts words = {
      "0",    "-0",    "7",    "-12", "1.5", "-0.0", "1e3", "0.1234567890123456789", "12345678901234567",
      "true", "false", "null", "[1]", "{}"};
  const Texts characters = {"a",    "é",   "long enough", "\\n",     "\\\"",
                            "\\\\", "\\/", "\\u00e9",     "\\u0000", "\\ud83d\\uDE00"};
  std::string json;
  for (const char c : shape) {
    json += c != '?' ? std::string(1, c) : dice.OneIn(2) ? dice.Pick(words) : '"' + Several(dice, 3, characters) + '"';
  }
  return json;
}

// The text of bytes is parsed in full.
TEST(RandomJson, GivesTheFieldsThatAFullParseGives) {
  for (uint64_t seed = 0; seed < 400 && !HasFailure(); ++seed) {
    Dice dice(seed);
    Texts paths(1 + dice.Below(2));
    for (std::string& path : paths) path = dice.Pick(Texts{"a", "a", "b", "c", "a.b", "b.a", "a[0]", "$.b", "$", "0"});
    const Fields out = paths.size() == 1 ? Fields{"x"} : Fields{"x", "y"};
    std::string shape = RandomJsonShape(dice);
    Texts texts(dice.Pick<size_t>({2, 2, 60}));
    for (std::string& text : texts) {
      if (dice.OneIn(30)) shape = RandomJsonShape(dice);
      text = RandomJson(dice, shape);
    }
    if (std::string& last = texts.back(); dice.OneIn(2)) {
      const size_t place = last.find_first_of("\"\\0137u}]", dice.Below(last.size()));
      last.insert(place, dice.Pick(Texts{"0", ".", "-", "\"", "\\", "\t", "\\ud83d", "\\ude00", "\\u12", "\\x", "}"}));
    } else if (dice.OneIn(2)) {
      // The rest then follows it in memory.
      const size_t place = last.find_first_of("\"0137}]", dice.Below(last.size()));
      const std::string rest = last.substr(place);
      last.resize(place);
      texts.push_back(rest);
    }
    model::Rows strings;
    model::Rows bytes;
    for (const std::string& text : texts) {
      strings.push_back({text});
      bytes.push_back({Bytes{text}});
    }
    EXPECT_EQ(Mapped(JsonFields(paths), strings, out), Mapped(JsonFields(paths), bytes, out)) << seed;
  }
}

}  // namespace
}  // namespace trident::testing
