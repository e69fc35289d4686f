// bench-in-process FUNCTION ARGS_FILE SECONDS: the median time of a call to a function of the word-count example,
// with no server and no transport.
#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <sstream>
#include <vector>

#include "examples/word-count/word_count.h"

int main(int argc, char** argv) {
  const std::ifstream file(argc == 4 ? argv[2] : "");
  if (!file) {
    std::cerr << "usage: bench-in-process FUNCTION ARGS_FILE SECONDS\n";
    return 2;
  }
  const std::string args = (std::ostringstream() << file.rdbuf()).str();
  const auto topology = *WordCountTopology().Compile();
  const auto ends = trident::Clock::now() + std::chrono::duration<double>(std::stod(argv[3]));

  std::vector<double> microseconds;
  absl::StatusOr<std::string> result;
  for (auto start = trident::Clock::now(); microseconds.empty() || start < ends;) {
    result = topology->Execute(argv[1], args);
    if (!result.ok()) {
      std::cerr << result.status() << '\n';
      return 1;
    }
    const auto end = trident::Clock::now();
    microseconds.push_back(std::chrono::duration<double, std::micro>(end - start).count());
    start = end;
  }
  const auto median = microseconds.begin() + std::ssize(microseconds) / 2;
  std::ranges::nth_element(microseconds, median);
  std::cout << trident::Value::Map({{"p50_us", *median}, {"result", *result}}) << '\n';
}
