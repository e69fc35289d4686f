#include "trident/connectors/files/tracker.h"

#include <fcntl.h>

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "trident/connectors/files/codecs.h"
#include "trident/connectors/files/rotation.h"

namespace trident::files {
namespace {

using Likeness = Reader::Likeness;

// A program goes on writing to its renamed log until it is told to open the new one.
constexpr int64_t kLingerMilliseconds = 5 * 60'000;
// Of more files than this, those that have been read to their end are closed.
constexpr size_t kMostOpen = 64;

}  // namespace

// One pass over the files.
class Tracker::Scanning {
 public:
  explicit Scanning(Tracker& tracker) : tracker_(tracker), tracks_(tracker.tracks_), now_(tracker.context_.now()) {
    matches_ = MatchingFiles(tracker.input_.options.path);
    std::erase_if(matches_, [](const Match& file) { return !file.state.regular(); });
    for (const Match& match : matches_) by_inode_.emplace(match.state.inode, &match);
  }

  void Run() {
    std::vector<Place> moved;
    for (auto track = tracks_.begin(); track != tracks_.end(); ++track) {
      if (!track->displaced && Update(*track)) {
        taken_.insert(track->inode);
      } else {
        moved.push_back(track);
      }
    }
    for (const Place track : moved) Relocate(track);
    tracks_.remove_if([this](Track& track) { return Retire(track); });
    const size_t known = tracks_.size();
    for (const Match& match : matches_) {
      if (!taken_.contains(match.state.inode) && !IsCopy(match, known)) Add(match, tracks_.end());
    }
    OrderGenerations(known);
  }

 private:
  using Place = std::list<Track>::iterator;

  // False if its text may be in another file now, or under another name.
  bool Update(Track& track) {
    const auto match = by_inode_.find(track.inode);
    const bool was_matched = std::exchange(track.matched, match != by_inode_.end());
    std::optional<FileState> state;
    if (track.matched) {
      track.path = match->second->path;
      state = match->second->state;
    } else {
      state = track.file != nullptr ? track.file->state() : StateOf(track.path);
    }
    if (!state || state->inode != track.inode) {
      tracker_.Displace(track);
      return false;
    }
    // Inodes are used again, so a stored one says nothing until the text has been compared.
    if (track.seen.inode == 0 && !tracker_.Open(track)) return false;
    if (track.seen.inode == 0) tracker_.Drained(track);
    if (std::exchange(track.seen, *state) != *state) track.last_change = now_;
    tracker_.Watch(track);
    return !state->deleted && (track.matched || !was_matched);
  }

  // A track that is not found stays with the file that it has open, if any.
  void Relocate(Place track) {
    const std::string old_path = track->path;
    const auto [folder, added] = folders_.try_emplace(FolderOf(old_path));
    std::vector<Match>& candidates = folder->second;
    if (added) candidates = FilesBeside(old_path);
    std::erase_if(candidates, [&](const Match& file) { return taken_.contains(file.state.inode); });
    Track found{old_path, track->inode, track->mark};
    if (!tracker_.LocateAmong(found, candidates)) return;
    tracker_.Displace(*track);
    *track = std::move(found);
    Enter(*track);
    // It may have been rotated more than once since it was last read.
    const auto next = std::next(track);
    auto later = std::ranges::find(candidates, track->path, &Match::path);
    while (track->path != old_path && ++later != candidates.end()) {
      if (IsNamedAfter(later->path, old_path) && !by_inode_.contains(later->state.inode) &&
          WithoutCompression(later->path) != WithoutCompression(track->path)) {
        Add(*later, next);
      }
    }
  }

  // Whether it is of no more use.
  bool Retire(Track& track) {
    const bool drained = track.seen == track.drained;
    const bool quiet = track.seen.deleted || now_ - track.last_change > kLingerMilliseconds;
    if (!track.displaced && (track.matched || !drained || !quiet)) return false;
    if (track.displaced && track.mark.offset > 0) {
      tracker_.Log(Cat(track.path, ": the file was truncated, replaced or removed after line ", track.mark.line - 1));
    } else if (track.reader != nullptr && track.reader->unfinished() > 0) {
      tracker_.Log(Cat(track.path, ":", track.mark.line, ": the last line never got its newline, and is left out"));
    }
    tracker_.Displace(track);
    return true;
  }

  // Rotation copies or compresses a file before it truncates or removes it. Until then the copy is left alone.
  bool IsCopy(const Match& match, size_t known) {
    return std::any_of(tracks_.begin(), std::next(tracks_.begin(), known), [&](const Track& original) {
      if (!IsNamedAfter(match.path, original.path) || original.mark.offset == 0) return false;
      if (match.state.size == 0) return true;
      Track copy{.mark = original.mark};
      return tracker_.TryFile(copy, match) != Likeness::kOther;
    });
  }

  void Add(const Match& file, Place before) {
    Track& track = *tracks_.insert(before, {file.path, file.state.inode});
    track.seen = file.state;
    Enter(track);
  }

  void Enter(Track& track) {
    track.matched = by_inode_.contains(track.inode);
    track.last_change = now_;
    taken_.insert(track.inode);
    tracker_.Watch(track);
  }

  // New files are read in the order of their names, except that app.log.2 comes before app.log.1 and app.log.
  void OrderGenerations(size_t known) {
    for (auto first = std::next(tracks_.begin(), known); first != tracks_.end();) {
      const auto end = std::find_if(std::next(first), tracks_.end(),
                                    [&](const Track& track) { return !IsNamedAfter(track.path, first->path); });
      std::list<Track> family;
      family.splice(family.begin(), tracks_, first, end);
      family.reverse();
      family.sort([](const Track& a, const Track& b) { return a.seen.modified < b.seen.modified; });
      tracks_.splice(end, family);
      first = end;
    }
  }

  Tracker& tracker_;
  std::list<Track>& tracks_;
  int64_t now_;
  std::vector<Match> matches_;
  absl::flat_hash_map<uint64_t, const Match*> by_inode_;
  absl::flat_hash_set<uint64_t> taken_;
  absl::flat_hash_map<std::string, std::vector<Match>> folders_;
};

void Tracker::Scan() {
  if (input_.options.follow) {
    if (watcher_ == nullptr) watcher_ = std::make_unique<Watcher>(context_.wake);
    watcher_->WatchFolders(input_.options.path);
  }
  Scanning(*this).Run();
}

Likeness Tracker::TryFile(Track& track, const Match& file) {
  std::shared_ptr<File> opened = File::OpenIfThere(file.path, O_RDONLY | O_NONBLOCK);
  if (opened == nullptr || opened->state().inode != file.state.inode) return Likeness::kOther;
  std::unique_ptr<Reader> reader = input_.Open(file.path, opened, schema_, &context_, blocks_);
  Likeness likeness = Likeness::kOther;
  try {
    likeness = reader->Resume(track.mark);
  } catch (const Rewritten&) {
    // It holds another text by now.
  }
  if (likeness == Likeness::kSame) std::tie(track.file, track.reader) = std::tuple(opened, std::move(reader));
  return likeness;
}

bool Tracker::Open(Track& track) {
  if (track.reader == nullptr && TryFile(track, {track.path, {track.inode}}) != Likeness::kSame) Displace(track);
  return !track.displaced;
}

void Tracker::Displace(Track& track) {
  if (track.watch >= 0) watcher_->Forget(std::exchange(track.watch, -1));
  track.displaced = true;
  track.reader = nullptr;
  track.file = nullptr;
}

bool Tracker::Locate(Track& track) { return Open(track) || LocateAmong(track, FilesBeside(track.path)); }

bool Tracker::LocateAmong(Track& track, const std::vector<Match>& files) {
  // Any file at all starts with the empty text.
  std::vector<Match> candidates;
  std::copy_if(files.rbegin(), files.rend(), std::back_inserter(candidates), [&](const Match& file) {
    const bool itself = file.state.inode == track.inode;
    const bool related = AreGenerations(file.path, track.path);
    return track.mark.offset == 0 ? itself && related : itself || related;
  });
  // The file itself, under another name, is likelier than a copy, and a new copy likelier than an old one.
  const auto own = std::ranges::find(candidates, track.inode, [](const Match& file) { return file.state.inode; });
  if (own != candidates.end()) std::rotate(candidates.begin(), own, std::next(own));
  for (const Match& file : candidates) {
    const bool itself = file.state.inode == track.inode;
    const Likeness likeness = TryFile(track, file);
    if (likeness == Likeness::kShorter && !itself && file.path != track.path) {
      // The copy was made before the last lines that were read.
      track.mark = {};
      if (TryFile(track, file) != Likeness::kSame) return false;
      track.reader->Drop();
      track.mark = track.reader->mark();
    } else if (likeness != Likeness::kSame) {
      continue;
    }
    track.path = file.path;
    track.inode = file.state.inode;
    track.seen = file.state;
    track.displaced = false;
    return true;
  }
  return false;
}

void Tracker::Drained(Track& track) {
  if (tracks_.size() > kMostOpen && track.matched) {
    track.reader = nullptr;
    track.file = nullptr;
  } else {
    track.reader->Shrink();
  }
}

void Tracker::Watch(Track& track) {
  if (watcher_ != nullptr && track.watch < 0) track.watch = watcher_->WatchFile(track.path);
}

void Tracker::Log(const std::string& line) const {
  if (context_.log) context_.log(line);
}

}  // namespace trident::files
