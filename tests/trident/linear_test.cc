#include "trident/linear.h"

#include <gmock/gmock.h>

#include <set>

#include "tests/trident/support.h"

namespace trident::testing {
namespace {

using ::testing::HasSubstr;

struct SplitBolt {
  void Execute(std::string_view text, Emitter<std::string_view, size_t>& out) const {
    for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
      end = std::min(text.find(' ', start), text.size());
      out.Emit(text.substr(start, end - start), end - start);
    }
  }
};

struct UniqueBolt {
  void Execute(const std::string& word, size_t /*size*/) { seen.insert(word); }
  void FinishBatch(Emitter<size_t>& out) const { out.Emit(seen.size()); }

  std::set<std::string> seen;
};

TEST(Linear, ChainsBasicAndBatchBoltsWhateverTheParallelism) {
  for (const size_t parallelism : {1, 12}) {
    LinearDrpcTopologyBuilder builder("f");
    builder.AddBolt(SplitBolt(), {"word", "size"}, parallelism);
    builder.AddBolt(UniqueBolt(), {"count"}, parallelism).FieldsGrouping({"word"});
    builder.AddBolt([](int count) { return count * 10; }, {"count"}).GlobalGrouping();
    const Topology topology = builder.CreateTopology();
    EXPECT_EQ(Answer(topology, Repeated("a b b c ", 5000)), "30");
    EXPECT_EQ(Answer(topology, ""), "0");

    const auto compiled = Compile(topology);
    EXPECT_EQ(Answer(*compiled, "f", "a b"), "20");
    EXPECT_EQ(Answer(*compiled, "f", "c"), "10");
  }
}

TEST(Linear, NoResultOrTwoFailAtOnce) {
  LinearDrpcTopologyBuilder builder("f");
  builder.AddBolt(Split(), {"word"});
  const Topology topology = builder.CreateTopology();
  EXPECT_EQ(Answer(topology, "one"), "one");
  EXPECT_THAT(Answer(topology, ""), HasSubstr("exactly one row, but there is none"));
  EXPECT_THAT(Answer(topology, "one two"), HasSubstr("exactly one row, but there are several"));
}

struct Prepared {
  void Prepare(Services& services) { log = &services.Get<std::string>().append("prepare "); }
  void Cleanup() const { log->append("cleanup "); }

  std::string* log = nullptr;
};

struct PreparedBasic : Prepared {
  std::string Execute(std::string_view args) const noexcept { return *log + std::string(args); }
};

struct PreparedBatch : Prepared {
  void Execute(std::string_view text) { last = text; }
  void FinishBatch(Emitter<std::string>& out) { out.Emit(last.append(log == nullptr ? "?" : "!")); }

  std::string last;
};

TEST(Linear, RunsEachBoltsHooksOnce) {
  auto log = std::make_shared<std::string>();
  Topology topology;
  topology.Provide<std::string>([&log] { return log; });
  LinearDrpcTopologyBuilder builder("f");
  builder.AddBolt(PreparedBasic(), {"text"}, 3);
  builder.AddBolt(PreparedBatch(), {"text"}, 3);
  builder.AddTo(topology);
  EXPECT_EQ(Answer(*Compile(topology), "f", "x"), "prepare prepare x!");
  EXPECT_EQ(*log, "prepare prepare cleanup cleanup ");
}

TEST(Linear, NamesTheBoltThatIsWrong) {
  LinearDrpcTopologyBuilder builder("f");
  EXPECT_THAT(Refusal(builder.CreateTopology()), HasSubstr("needs a bolt"));
  builder.AddBolt(SplitBolt(), {"word", "size"});
  EXPECT_THAT(Refusal(builder.CreateTopology()), HasSubstr("the last bolt must have one field"));
  builder.AddBolt(UniqueBolt(), {"count"}).FieldsGrouping({"wrod"});
  EXPECT_THAT(Refusal(builder.CreateTopology()), ::testing::AllOf(HasSubstr("step 2"), HasSubstr("\"wrod\"")));
}

}  // namespace
}  // namespace trident::testing
