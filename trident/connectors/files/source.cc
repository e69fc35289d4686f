#include <fcntl.h>

#include "trident/connectors/files/batches.h"
#include "trident/connectors/files/cursor.h"
#include "trident/connectors/files/text_rows.h"
#include "trident/files.h"
#include "trident/text/message.h"

namespace trident::files {
namespace {

// A job's chunk has its full number of rows unless that is very much, but a stream's batch may end anywhere.
constexpr size_t kMostChunkBytes = size_t{256} << 20;
constexpr size_t kMostBatchBytes = size_t{16} << 20;

class Source : public StreamSource {
 public:
  Source(std::shared_ptr<const Input> input, const SourceContext& context, Schema schema)
      : input_(std::move(input)),
        context_(context),
        schema_(std::move(schema)),
        pipe_(input_->is_pipe()),
        position_(context.position),
        cursor_(OpenCursor()) {}

  Poll Next(size_t max_rows) override {
    if (ended_) return {.ended = true};
    if (max_rows == kWholeInput && !input_->options.follow) return {.batch = TakeAll(), .ended = true};
    Haul haul{.rows_left = max_rows, .bytes_left = context_.job ? kMostChunkBytes : kMostBatchBytes};
    WithCursor([&](Cursor& cursor) { ended_ = cursor.Take(haul); });
    Poll poll{.ended = ended_, .backlog = haul.full() && !ended_};
    if (!haul.pieces.empty()) {
      poll.batch = ToBatch(std::move(haul), cursor_->range());
    } else if (!ended_) {
      poll.ask_at = context_.now() + cursor_->patience().count();
    }
    return poll;
  }

  std::unique_ptr<SourceBatch> Replay(std::string_view range) override {
    if (range == kAll) return TakeAll();
    Haul haul;
    WithCursor([&](Cursor& cursor) { cursor.Replay(range, haul); });
    return ToBatch(std::move(haul), std::string(range));
  }

 private:
  std::unique_ptr<Cursor> OpenCursor() const {
    const bool listed = pipe_ || context_.partitions > 1 || (context_.job && !input_->options.follow);
    return (listed ? ListedFiles : TrackedFiles)(*input_, schema_, context_, position_);
  }

  // After a failure the files are opened again, so that another attempt sees any repair.
  void WithCursor(const std::function<void(Cursor&)>& use) {
    std::unique_ptr<Cursor> cursor = cursor_ != nullptr ? std::move(cursor_) : OpenCursor();
    use(*cursor);
    cursor_ = std::move(cursor);
  }

  std::unique_ptr<SourceBatch> ToBatch(Haul haul, std::string range) {
    position_ = cursor_->position();
    return BatchOfPieces(std::move(haul.pieces), position_, std::move(range));
  }

  std::unique_ptr<SourceBatch> TakeAll() {
    ended_ = true;
    return BatchOfAll([this] { return cursor_ != nullptr ? std::move(cursor_) : OpenCursor(); }, !pipe_);
  }

  std::shared_ptr<const Input> input_;
  const SourceContext& context_;
  Schema schema_;
  bool pipe_;
  // After the last batch that was given.
  std::string position_;
  std::unique_ptr<Cursor> cursor_;
  bool ended_ = false;
};

// The fields of the first file that has any.
Schema FieldsOfFiles(const Input& input) {
  const FileSourceOptions& options = input.options;
  const bool pipe = input.is_pipe();
  const std::vector<Match> files = pipe ? input.Files() : MatchingFiles(options.path);
  if (input.FormatOf(files.empty() ? options.path : files[0].path) == FileFormat::kLines) {
    return {{"line", Type::kString}};
  }
  Blocks blocks;
  for (const Match& file : files) {
    if (!pipe && !file.state.regular()) continue;
    const std::unique_ptr<Reader> reader =
        input.Open(file.path, pipe ? nullptr : File::Open(file.path, O_RDONLY), {}, nullptr, blocks);
    if (const Layout* layout = reader->layout(); layout != nullptr && !layout->schema.empty()) return layout->schema;
    if (Haul first{.rows_left = 1}; reader->Take(first), !first.pieces.empty()) {
      const Piece& piece = first.pieces[0];
      throw Error(Cat(
          piece.layout->Place(piece.first_line), ": ",
          IsUtf8(piece.text) ? "no line here is a JSON object with keys; check `format`, or give `fields`" : kNotUtf8));
    }
  }
  throw Error(absl::StatusCode::kNotFound,
              Cat(input.NameOf(options.path), files.empty() ? ": no such file" : ": the input is empty",
                  ", so its fields are not known; give `fields` if it is to be filled later"));
}

SourceSpec Describe(FileSourceOptions options) {
  CheckText(options.text, options.fields);
  if (options.path.find("**") != std::string::npos) {
    throw Error("`**` does not search folders; give a * for each level, as in logs/*/*.log");
  }
  if (options.path == "-") options.follow = false;
  auto pipe = std::make_shared<Pipe>(options.path);
  auto input = std::make_shared<const Input>(Input{std::move(options), std::move(pipe)});
  return {
      .type = "file",
      .description = Cat("file \"", input->options.path, "\""),
      .schema = [input] { return input->options.fields.empty() ? FieldsOfFiles(*input) : input->options.fields; },
      .finite = !input->options.follow,
      .replays = Replays::kIdentical,
      .rereads = input->options.path != "-",
      .divides = input->options.path != "-" && !input->options.follow,
      .open = [input](const SourceContext& context,
                      const Schema& schema) { return std::make_unique<Source>(input, context, schema); },
  };
}

}  // namespace
}  // namespace trident::files

namespace trident {

SourceSpec FileSource(FileSourceOptions options) { return files::Describe(std::move(options)); }

}  // namespace trident
