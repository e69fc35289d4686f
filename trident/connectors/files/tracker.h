// Keeps track of which file holds which text while files are written, renamed, copied, truncated and deleted.
#pragma once

#include <chrono>
#include <list>
#include <memory>
#include <optional>
#include <string>

#include "trident/connectors/files/cursor.h"
#include "trident/connectors/files/watcher.h"

namespace trident::files {

// A text that is being read, and the file that holds it now.
struct Track {
  static Track Read(RecordReader& record) { return {record.Text(), record.Number(), Mark::Read(record)}; }
  std::string ToRecord() const { return Record(path, inode) + mark.ToRecord(); }

  std::string path;
  uint64_t inode = 0;
  Mark mark;

  // At the last scan, and when it was last read to its end.
  FileState seen;
  std::optional<FileState> drained;
  // Whether the source's path matches it. If not, it has been rotated away, and is read for a while longer.
  bool matched = false;
  int64_t last_change = 0;
  // Its file is known to hold another text now.
  bool displaced = false;

  std::shared_ptr<File> file;
  std::unique_ptr<Reader> reader;
  int watch = -1;
};

class Tracker {
 public:
  Tracker(const Input& input, const Schema& schema, const SourceContext& context)
      : input_(input), schema_(schema), context_(context) {}

  // In the order in which to read them: a rotated file comes before the one that took its place.
  std::list<Track>& tracks() { return tracks_; }
  const std::list<Track>& tracks() const { return tracks_; }

  // Brings the tracks up to date with the files.
  void Scan();
  // Gives the track a reader at its mark. If the file no longer holds its text, it is displaced, for the next Scan.
  bool Open(Track& track);
  void Displace(Track& track);
  // Finds the text of a track that is not among tracks(), and opens it.
  bool Locate(Track& track);

  // Frees what files that have been read to their end can do without.
  void Drained(Track& track);
  void Idle() { blocks_.Shrink(); }

 private:
  class Scanning;

  Reader::Likeness TryFile(Track& track, const Match& file);
  // They are given oldest first.
  bool LocateAmong(Track& track, const std::vector<Match>& files);
  void Watch(Track& track);
  void Log(const std::string& line) const;

  const Input& input_;
  const Schema& schema_;
  const SourceContext& context_;
  Blocks blocks_;
  std::list<Track> tracks_;
  std::unique_ptr<Watcher> watcher_;
};

}  // namespace trident::files
