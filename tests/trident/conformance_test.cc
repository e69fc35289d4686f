// Replays calls whose answers were recorded from Apache Storm 2.8.3: NAME.jsonl has calls to the functions of
// NAME.yaml. `bench/peers/storm/run serve PORT NAME.yaml` has Storm serve those functions.
#include <algorithm>
#include <cmath>
#include <sstream>

#include "tests/trident/support.h"

namespace trident::testing {
namespace {

// Storm's sums do not always agree with ours on whether a whole number is a double.
std::vector<std::string> Canonical(ValueView rows, bool ordered) {
  std::vector<std::string> texts;
  for (const ValueView row : rows.items()) {
    std::vector<ValueView> values;
    for (const ValueView value : row.items()) {
      const bool whole = value.type() == Type::kDouble && std::trunc(value.as_double()) == value.as_double();
      values.push_back(whole ? ValueView(static_cast<int64_t>(value.as_double())) : value);
    }
    texts.push_back(ToJson(ValueView::List(values)));
  }
  if (!ordered) std::ranges::sort(texts);
  return texts;
}

TEST(Conformance, AgreesWithStormOnEveryEngine) {
  for (const Variant& variant : Variants()) {
    size_t calls = 0;
    for (const std::string name : {"c01", "c02", "c03", "c04", "c05", "c06", "c07", "c08", "c09", "c10"}) {
      const auto topology = CompileFile(ReadSource("tests/trident/conformance/" + name + ".yaml"), *variant.engine);
      std::istringstream lines(ReadSource("tests/trident/conformance/" + name + ".jsonl"));
      for (std::string line; std::getline(lines, line); ++calls) {
        SCOPED_TRACE(variant.name + ": " + line);
        const Value call = ParseJson(line);
        const Value answer = ParseJson(Answer(*topology, call.Find("function").text(), call.Find("args").text()));
        const bool ordered = call.Find("ordered").as_bool();
        ASSERT_EQ(Canonical(answer, ordered), Canonical(call.Find("rows"), ordered));
      }
    }
    EXPECT_EQ(calls, 924);
  }
}

}  // namespace
}  // namespace trident::testing
