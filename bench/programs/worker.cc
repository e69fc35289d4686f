// Serves word-count as a worker, and prints a line once it has attached from outside.
#include "drpc/worker.h"

#include <iostream>

#include "examples/word-count/word_count.h"

int main() {
  const auto log = [](std::string_view line) {
    (line.starts_with("attached") ? std::cout : std::cerr) << line << '\n' << std::flush;
  };
  return drpc::Serve(WordCountTopology(), {.log = log});
}
