// Drives the file source and sink as a stream's runner does.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <condition_variable>
#include <filesystem>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "tests/temp_folder.h"
#include "trident/error.h"
#include "trident/files.h"

namespace trident::files {

using Lines = std::vector<std::string>;

class FilesTest : public testing::Test {
 protected:
  std::string Path(const std::string& name) const { return folder_.path() / name; }
  // Both return the path. Put rewrites a file in place.
  std::string Put(const std::string& name, std::string_view content) const;
  std::string Append(const std::string& name, std::string_view content) const;
  std::string Get(const std::string& name) const;
  void Move(const std::string& from, const std::string& to) const { std::filesystem::rename(Path(from), Path(to)); }
  // Hidden ones too.
  Lines Names() const;

 private:
  TempFolder folder_;
};

struct Opening {
  std::string position;
  bool job = true;
  size_t partition = 0;
  size_t partitions = 1;
};

// Each row as a JSON array, and then each bad row of the same morsel as "NAME:LINE: cause".
class Reading {
 public:
  explicit Reading(FileSourceOptions options, Opening opening = {});

  Lines Next(size_t max_rows = kWholeInput);
  // Until a batch is empty.
  Lines Drain(size_t max_rows = 1000);
  Lines Read(SourceBatch& batch);
  void AwaitWake();

  Schema schema;
  std::vector<bool> wanted;
  std::string position;
  std::string range;
  bool ended = false;
  Lines log;
  int64_t now = 0;
  SourceProgress progress;

 private:
  std::mutex mutex_;
  std::condition_variable woke_;
  bool woken_ = false;
  std::unique_ptr<SourceContext> context_;

 public:
  std::unique_ptr<StreamSource> source;
};

// The rows, or else the error alone, without its folder.
Lines ReadAll(FileSourceOptions options);

// The rows of a file of lines.
Lines Rows(const Lines& lines);

std::string Compressed(const std::string& extension, std::string_view text);

}  // namespace trident::files
