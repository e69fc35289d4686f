// reach URL: the number of distinct followers of everyone who posted the URL. Two maps stand for your own databases.
#include <iostream>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "trident/topology.h"

namespace {

using Lists = std::map<std::string, std::vector<trident::Value>, std::less<>>;

// A look-up gets a whole chunk of keys, so a database would be asked once for all of them.
trident::StaticState LookUpIn(Lists lists) {
  return trident::StaticState([lists = std::move(lists)](std::span<const trident::Tuple> keys) {
    std::vector<trident::Row> rows(keys.size());
    for (size_t i = 0; i < keys.size(); ++i) {
      const auto found = lists.find(keys[i][0].text());
      if (found != lists.end()) rows[i] = {trident::Value::List(found->second)};
    }
    return rows;
  });
}

absl::StatusOr<std::string> Reach(std::string_view url) {
  const Lists posters = {{"example.com/news", {"ada", "ben", "cho"}}, {"example.com/blog", {"cho", "dev"}}};
  const Lists followers = {{"ada", {"ben", "eve", "fay"}}, {"ben", {"ada", "eve", "gus"}}, {"cho", {"eve", "fay"}}};

  trident::Topology topology;
  topology.NewDrpcStream("reach")
      .StateQuery(LookUpIn(posters), {"args"}, {"posters"})
      .FlatMap({"posters"}, trident::Explode(), {"poster"})
      .StateQuery(LookUpIn(followers), {"poster"}, {"followers"})
      .FlatMap({"followers"}, trident::Explode(), {"follower"})
      .Aggregate({"follower"}, trident::CountDistinct(), {"reach"});

  const auto compiled = topology.Compile();
  if (!compiled.ok()) return compiled.status();
  return (*compiled)->Execute("reach", url);
}

}  // namespace

int main(int argc, char** argv) {
  const absl::StatusOr<std::string> reply = Reach(argc > 1 ? argv[1] : "example.com/news");
  if (!reply.ok()) {
    std::cerr << reply.status() << '\n';
    return 1;
  }
  std::cout << *reply << '\n';
}
