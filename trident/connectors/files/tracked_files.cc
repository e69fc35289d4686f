// The input of a stream: whatever is new in any of its files.
#include <algorithm>

#include "trident/connectors/files/cursor.h"
#include "trident/connectors/files/tracker.h"

namespace trident::files {
namespace {

constexpr std::chrono::milliseconds kLeastPatience{1000};

class Tracked : public Cursor {
 public:
  Tracked(const Input& input, const Schema& schema, const SourceContext& context, std::string_view position)
      : input_(input), context_(context), tracker_(input, schema, context) {
    Load(position);
    if (position.empty() && !input.options.follow) input.Files();
  }

  bool Take(Haul& haul) override {
    stretches_.clear();
    const bool follow = input_.options.follow;
    // A backlog is not held up by looking at every file again for each batch.
    if (!scanned_ || (follow && (!backlog_ || context_.now() - *scanned_ >= patience().count()))) Scan();
    const bool drained = failure_.Around(haul, [&] { return TakeFromAll(haul); });
    // What woke the stream during a backlog has not been looked for yet.
    if (std::exchange(backlog_, !drained) && drained && follow && haul.pieces.empty()) return Take(haul);
    if (haul.pieces.empty()) tracker_.Idle();
    ShowProgress();
    return drained && !follow;
  }

  std::string position() const override {
    std::string position = Record(tracker_.tracks().size());
    for (const Track& track : tracker_.tracks()) position += track.ToRecord();
    return position;
  }

  std::string range() const override { return Record(position()) + stretches_; }

  void Replay(std::string_view range, Haul& haul) override {
    RecordReader record(range);
    const std::string end = record.Text();
    while (!record.empty()) {
      Track track = Track::Read(record);
      haul.rows_left = record.Number();
      if (tracker_.Locate(track)) track.reader->Take(haul);
      if (haul.rows_left > 0) {
        throw Error(absl::StatusCode::kDataLoss,
                    Cat(track.path, ":", track.mark.line, ": the rows from here on must be read again, but are gone"));
      }
    }
    Load(end);
  }

  // Looking takes longer with more files, and is to stay a small part of the time.
  std::chrono::milliseconds patience() const override {
    return std::max(kLeastPatience, std::chrono::milliseconds(tracker_.tracks().size()));
  }

 private:
  void Load(std::string_view position) {
    tracker_.tracks().clear();
    if (position.empty()) return;
    RecordReader record(position);
    for (uint64_t left = record.Number(); left > 0; --left) tracker_.tracks().push_back(Track::Read(record));
  }

  void Scan() {
    tracker_.Scan();
    scanned_ = context_.now();
  }

  // Returns whether every file has been read to its end.
  bool TakeFromAll(Haul& haul) {
    for (auto track = tracker_.tracks().begin(); track != tracker_.tracks().end();) {
      if (track->drained == track->seen) {
        ++track;
      } else if (haul.full()) {
        return false;
      } else if (!tracker_.Open(*track) || !TakeFrom(*track, haul)) {
        Scan();
        track = tracker_.tracks().begin();
      }
    }
    return true;
  }

  // False if the file holds another text now.
  bool TakeFrom(Track& track, Haul& haul) {
    const std::string start = track.ToRecord();
    const size_t wanted = haul.rows_left;
    const auto note = [&] {
      track.mark = track.reader->mark();
      if (haul.rows_left < wanted) stretches_ += start + Record(wanted - haul.rows_left);
    };
    try {
      const bool drained = track.reader->Take(haul);
      note();
      if (drained) track.drained = track.seen;
      if (drained) tracker_.Drained(track);
      return true;
    } catch (const Rewritten&) {
      note();
      tracker_.Displace(track);
      return false;
    } catch (const Error&) {
      note();
      throw;
    }
  }

  void ShowProgress() {
    uint64_t done = 0;
    uint64_t total = 0;
    for (const Track& track : tracker_.tracks()) {
      total += track.seen.size;
      const uint64_t at = track.reader != nullptr ? track.reader->consumed() : track.mark.offset;
      done += track.drained == track.seen ? track.seen.size : std::min(at, track.seen.size);
    }
    context_.progress.total = total;
    context_.progress.done = done;
  }

  const Input& input_;
  const SourceContext& context_;
  Tracker tracker_;
  std::optional<int64_t> scanned_;
  bool backlog_ = false;
  // For each file of the last Take: where it began, and how many rows it took.
  std::string stretches_;
  DeferredFailure failure_;
};

}  // namespace

std::unique_ptr<Cursor> TrackedFiles(const Input& input, const Schema& schema, const SourceContext& context,
                                     std::string_view position) {
  return std::make_unique<Tracked>(input, schema, context, position);
}

}  // namespace trident::files
