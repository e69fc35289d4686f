// The input of a job: its files, one after another.
#include <fcntl.h>

#include "trident/connectors/files/codecs.h"
#include "trident/connectors/files/cursor.h"

namespace trident::files {
namespace {

constexpr uint64_t kEnd = std::numeric_limits<uint64_t>::max();

class Listed : public Cursor {
 public:
  Listed(const Input& input, const Schema& schema, const SourceContext& context, std::string_view position)
      : input_(input), schema_(schema), context_(context), pipe_(input.is_pipe()) {
    Divide(input.Files());
    // A stream cannot go back in a pipe, and takes what it is given next as new.
    if (position.empty() || (pipe_ && !context.job)) return;
    RecordReader record(position);
    if (record.Number() != digest_) Changed(input.options.path);
    index_ = record.Number();
    mark_ = Mark::Read(record);
    ShowProgress();
  }

  bool Take(Haul& haul) override {
    const size_t wanted = haul.rows_left;
    const bool ended = failure_.Around(haul, [&] {
      while (index_ < slices_.size() && !haul.full()) {
        if (reader_ == nullptr) OpenSlice();
        if (!reader_->Take(haul, slices_[index_].until)) break;
        CloseSlice();
      }
      return index_ >= slices_.size();
    });
    taken_ = wanted - haul.rows_left;
    ShowProgress();
    return ended;
  }

  std::string position() const override {
    return Record(digest_, index_) + (reader_ != nullptr ? reader_->mark() : mark_).ToRecord();
  }

  std::string range() const override { return Record(taken_); }

  void Replay(std::string_view range, Haul& haul) override {
    haul.rows_left = RecordReader(range).Number();
    while (haul.rows_left > 0) {
      if (Take(haul) && haul.rows_left > 0) Changed(input_.options.path);
    }
  }

 private:
  // The rows of a file that start in a range of its bytes.
  struct Slice {
    Match file;
    uint64_t from;
    uint64_t until;
    // The size of the slices before it.
    uint64_t before;

    uint64_t size() const { return std::min(until, file.state.size) - from; }
  };

  // A partition gets an equal share of all the bytes. A file that must be decoded is not cut: it goes to the partition
  // in which it starts.
  void Divide(std::vector<Match> files) {
    uint64_t total = 0;
    std::string listing;
    for (const Match& file : files) {
      total += file.state.size;
      listing += Record(NameOf(file.path), file.state.size, file.state.modified);
    }
    digest_ = Digest(listing);
    const auto border = [&](size_t partition) {
      return partition == context_.partitions ? kEnd
                                              : (total * partition + context_.partitions - 1) / context_.partitions;
    };
    const uint64_t first = border(context_.partition);
    const uint64_t last = pipe_ && context_.partition == 0 ? kEnd : border(context_.partition + 1);
    uint64_t start = 0;
    uint64_t own = 0;
    for (Match& file : files) {
      const uint64_t end = start + file.state.size;
      const bool cut = CompressionOf(file.path) == Compression::kNone && input_.options.text.encoding.empty();
      const bool starts_here = start >= first && start < last && (!pipe_ || context_.partition == 0);
      if (starts_here || (cut && start < first && end > first && first < last)) {
        const uint64_t until = cut && last < end ? last - start : kEnd;
        own += slices_.emplace_back(Slice{std::move(file), starts_here ? 0 : first - start, until, own}).size();
      }
      start = end;
    }
    total_ = own;
  }

  void OpenSlice() {
    const Slice& slice = slices_[index_];
    file_ = pipe_ ? nullptr : File::Open(slice.file.path, O_RDONLY);
    CheckFile();
    std::unique_ptr<Reader> reader = input_.Open(slice.file.path, file_, schema_, &context_, blocks_);
    if (reader->Resume(mark_) != Reader::Likeness::kSame) Changed(slice.file.path);
    // Where a row starts depends on all the quotes before it, and its line number on all the newlines.
    reader->Drop(slice.from);
    reader_ = std::move(reader);
  }

  void CloseSlice() {
    CheckFile();
    reader_ = nullptr;
    mark_ = {};
    ++index_;
  }

  // A log may grow while it is read.
  void CheckFile() const {
    if (file_ == nullptr) return;
    const Match& listed = slices_[index_].file;
    const FileState now = file_->state();
    const bool same = now.size == listed.state.size && now.modified == listed.state.modified;
    // Files that the system makes up as they are read have no size.
    if (now.inode != listed.state.inode || (!same && now.size <= listed.state.size && listed.state.size != 0)) {
      Changed(listed.path);
    }
  }

  [[noreturn]] void Changed(const std::string& path) const {
    throw Error(absl::StatusCode::kFailedPrecondition,
                input_.NameOf(path) + ": the input has changed since this job began to read it; start the job afresh");
  }

  void ShowProgress() {
    uint64_t done = total_;
    if (index_ < slices_.size()) {
      const Slice& slice = slices_[index_];
      const uint64_t at = reader_ != nullptr ? reader_->consumed() : mark_.offset;
      done = slice.before + std::min(at - std::min(at, slice.from), slice.size());
    }
    context_.progress.total = total_;
    context_.progress.done = pipe_ && reader_ != nullptr ? reader_->consumed() : done;
  }

  const Input& input_;
  const Schema& schema_;
  const SourceContext& context_;
  bool pipe_;
  std::vector<Slice> slices_;
  uint64_t digest_ = 0;
  uint64_t total_ = 0;

  Blocks blocks_;
  size_t index_ = 0;
  // Where the slice is opened.
  Mark mark_;
  std::shared_ptr<File> file_;
  std::unique_ptr<Reader> reader_;
  size_t taken_ = 0;
  DeferredFailure failure_;
};

}  // namespace

std::unique_ptr<Cursor> ListedFiles(const Input& input, const Schema& schema, const SourceContext& context,
                                    std::string_view position) {
  return std::make_unique<Listed>(input, schema, context, position);
}

}  // namespace trident::files
