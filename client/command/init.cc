// drpc init, drpc schema
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <memory>

#include "absl/strings/str_replace.h"
#include "client/command/commands.h"
#include "client/command/formats.h"
#include "client/command/output.h"
#include "trident/topology_schema.h"

namespace drpc::command {
namespace {

namespace fs = std::filesystem;

constexpr const char* kSchemaFile = "topology.schema.json";

constexpr const char* kStarter = R"(# yaml-language-server: $schema=topology.schema.json
#
# With no server:
#   drpc run topology.yaml word-count "a b b"
# With `drpc-server` running:
#   drpc deploy topology.yaml
#   echo "to be or not to be" | drpc push words.sentences
#   drpc execute seen "to be"
name: words
arguments:
  input: book.txt  # --set input=FILE overrides it

states:
  counts: {}  # kept on disk by the server

functions:  # each starts with one row, whose one field is `args`
  exclamation:  # "china" gives china!
    - each: {in: [args], fn: append, with: {text: "!"}, out: [result]}
    - reply: {text: result}
  word-count:  # how many different words: "a b b" gives [[2]]
    - each: {in: [args], fn: split, out: [word]}
    - distinct: [word]
    - aggregate: {fn: count, out: [words]}
  seen:  # how often the stream and the job have seen each word
    - each: {in: [args], fn: words, out: [word]}
    - state_query: {state: counts, in: [word], out: [count]}
    - project: [word, count]

streams:
  sentences:
    source: {type: push, fields: [line]}
    steps: &count
      - each: {in: [line], fn: words, out: [word]}
      - group_by: [word]
      - persistent_aggregate: {state: counts, fn: count, out: [count]}

jobs:
  load:
    source: {type: file, path: "${input}", format: lines}
    steps: *count
)";

// ALREADY_EXISTS if anything has that name, even a link that leads nowhere.
absl::Status WriteNew(const fs::path& path, const std::string& text) {
  std::FILE* file = std::fopen(path.c_str(), "wxe");
  if (file == nullptr) return absl::ErrnoToStatus(errno, path.string());
  const bool written = std::fwrite(text.data(), 1, text.size(), file) == text.size();
  if (std::fclose(file) == 0 && written) return absl::OkStatus();
  const absl::Status failure = absl::ErrnoToStatus(errno, path.string());
  std::error_code ignored;
  fs::remove(path, ignored);
  return failure;
}

Exit Init(const fs::path& place) {
  const bool named = place.extension() == ".yaml" || place.extension() == ".yml";
  const fs::path file = named ? place : place / "topology.yaml";
  if (std::error_code error; file.has_parent_path() && !fs::create_directories(file.parent_path(), error) && error)
    return BadFile(absl::ErrnoToStatus(error.value(), file.parent_path().string()));

  absl::Status written =
      WriteNew(file, absl::StrReplaceAll(kStarter, {{"topology.yaml", ForTerminal(file.filename().string())}}));
  if (absl::IsAlreadyExists(written))
    return BadFile(absl::AlreadyExistsError(file.string() + ": it exists, and is left as it is; name another file"));
  if (written.ok()) written = WriteNew(file.parent_path() / kSchemaFile, trident::TopologyFileSchema() + "\n");
  if (!written.ok() && !absl::IsAlreadyExists(written)) return BadFile(written);
  const Exit printed = Print("wrote " + ForTerminal(file.string()));
  std::cerr << "Its first lines say how to run it.\n";
  return printed;
}

}  // namespace

void AddInit(flags::Command& program) {
  const auto place = std::make_shared<std::string>();
  flags::Command init = program.Add("init", "Writes a starter topology file, and a schema for editors beside it");
  init.Optional("PATH", "A folder, or the name of a .yaml file [topology.yaml]", flags::Into(*place));
  init.OnRun([place] { return Init(*place); });
  program.Add("schema", "Prints the JSON Schema of topology files").OnRun([] {
    return Print(trident::TopologyFileSchema());
  });
}

}  // namespace drpc::command
