#include <drpc/server_test.h>
#include <trident/topology.h>

using WordsTest = drpc::ServerTest;

TEST_F(WordsTest, CountsWords) {
  trident::Topology topology;
  topology.NewDrpcStream("count").Each({"args"}, trident::Split(), {"word"}).Aggregate(trident::Count(), {"n"});
  Deploy(topology);
  EXPECT_EQ(Execute("count", "to be or not"), "[[4]]");
}
