#include "trident/connectors/files/codecs.h"
#include "trident/connectors/files/cursor.h"

namespace trident::files {

bool Input::is_pipe() const {
  if (options.path == "-") return true;
  const std::optional<FileState> state = StateOf(options.path);
  return state && !state->regular() && !S_ISDIR(state->mode);
}

FileFormat Input::FormatOf(const std::string& path) const {
  if (options.text.format) return *options.text.format;
  // The pattern comes first, since a rotated file has lost its extension.
  return FormatOfPath(options.path).value_or(FormatOfPath(path).value_or(FileFormat::kLines));
}

std::vector<Match> Input::Files() const {
  if (is_pipe()) return {{options.path}};
  std::vector<Match> files = MatchingFiles(options.path);
  std::erase_if(files, [](const Match& file) { return !file.state.regular(); });
  if (files.empty()) throw Error(absl::StatusCode::kNotFound, options.path + ": no such file");
  return files;
}

std::unique_ptr<Reader> Input::Open(const std::string& path, std::shared_ptr<File> file, const Schema& schema,
                                    const SourceContext* context, Blocks& blocks) const {
  ReaderOptions reading{NameOf(path), options.text, schema};
  reading.sampled = options.fields.empty();
  reading.text.format = FormatOf(path);
  reading.growing = options.follow && file != nullptr;
  reading.prompt = file == nullptr && (context == nullptr || !context->job);
  std::unique_ptr<ByteStream> raw =
      file != nullptr ? StreamOfFile(std::move(file)) : pipe->Open(context != nullptr ? context->stopping : nullptr);
  return std::make_unique<Reader>(Decoded(std::move(raw), CompressionOf(path), options.text.encoding, reading.growing),
                                  reading, blocks);
}

}  // namespace trident::files
