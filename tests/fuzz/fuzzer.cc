// libFuzzer's way in. The first byte of an input picks the parser. Given a folder, it first puts the samples there.
#include <filesystem>
#include <fstream>

#include "tests/fuzz/parsers.h"

using drpc::fuzz::Parsers;

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::filesystem::path folder = (*arguments)[*count - 1];
  for (size_t parser = 0; std::filesystem::is_directory(folder) && parser < Parsers().size(); ++parser) {
    for (size_t number = 0; const std::string& sample : Parsers()[parser].samples) {
      std::ofstream(folder / (Parsers()[parser].name + std::to_string(number++)))
          << static_cast<char>(parser) << sample;
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0 || data[0] >= Parsers().size()) return -1;
  Parsers()[data[0]].Accepts({reinterpret_cast<const char*>(data) + 1, size - 1});
  return 0;
}
