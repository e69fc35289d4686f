// The functions of topology.yaml in C++, and word-count once more with lambdas in place of the built-ins.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "trident/topology.h"

inline void SplitAtSpaces(std::string_view text, trident::Emitter<std::string_view>& out) {
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(' ', start), text.size());
    if (end > start) out.Emit(text.substr(start, end - start));
    start = end + 1;
  }
}

inline trident::Topology WordCountTopology() {
  trident::Topology topology;
  topology.NewDrpcStream("exclamation").Each({"args"}, trident::Append("!"), {"result"}).ReplyText("result");

  topology.NewDrpcStream("word-count")
      .Each({"args"}, trident::Split(), {"word"})
      .GroupBy({"word"})
      .Aggregate(trident::One(), {"one"})
      .Aggregate({"one"}, trident::Sum(), {"word-count"});

  const auto one = trident::Combiner([] { return int64_t{1}; }, [](int64_t, int64_t) { return int64_t{1}; }, 1);
  const auto sum = trident::Combiner([](int64_t n) { return n; }, [](int64_t a, int64_t b) { return a + b; }, 0);
  topology.NewDrpcStream("word-count-lambdas")
      .Each({"args"}, trident::NonBlocking(SplitAtSpaces), {"word"})
      .GroupBy({"word"})
      .Aggregate(trident::NonBlocking(one), {"one"})
      .Aggregate({"one"}, trident::NonBlocking(sum), {"word-count"});
  return topology;
}
