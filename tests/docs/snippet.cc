#include "tests/docs/snippet.h"

#include "absl/strings/str_split.h"
#include "tests/trident/stated_answers.h"
#include "tests/trident/support.h"
#include "trident/jobs.h"
#include "trident/topology_file.h"

namespace trident::testing {

namespace {

// The rest of each line after `mark`.
std::string Stated(const std::string& source, const std::string& mark) {
  const std::vector<std::string> parts = absl::StrSplit(source, mark);
  std::string stated;
  for (const std::string& part : std::span(parts).subspan(1)) stated += part.substr(0, part.find('\n') + 1);
  return stated;
}

void CheckJobSnippet(const std::string& source) {
  const absl::StatusOr<TopologyFile> file = ParseTopologyFile(source, {});
  ASSERT_TRUE(file.ok()) << file.status();
  ::testing::internal::CaptureStdout();
  const absl::StatusOr<JobStatus> run = RunJob(file->topology, JobNames(file->topology).at(0));
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), Stated(source, "# prints "));
  ASSERT_TRUE(run.ok()) << run.status();
  const std::string cause = Stated(source, "# fails with ");
  EXPECT_EQ(run->cause.ok(), cause.empty()) << run->cause;
  EXPECT_TRUE(Contains(run->cause.ToString(), cause.substr(0, cause.find('\n'))));
}

}  // namespace

void CheckYamlSnippet(const std::string& source) {
  if (!Stated(source, "# prints ").empty()) return CheckJobSnippet(source);
  EXPECT_GT(CheckStatedAnswers(source), 0) << "no comment states what this does:\n" << source;
}

void CheckCppSnippet(const std::string& source, const std::function<void(Topology&)>& run) {
  const std::string stated = Stated(source, "// prints ");
  Topology topology;
  ::testing::internal::CaptureStdout();
  EXPECT_NO_THROW(run(topology));
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), stated);
  EXPECT_GT(CheckStatedAnswers(topology, source) + stated.size(), 0) << "no comment states what this does:\n" << source;
}

}  // namespace trident::testing
