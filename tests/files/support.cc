#include "tests/files/support.h"

#include <algorithm>
#include <fstream>
#include <sstream>

#include "trident/connectors/files/codecs.h"
#include "trident/engine.h"

namespace trident::files {
namespace {

std::string WithoutFolder(const std::string& text) { return text.substr(text.rfind('/', text.find(':')) + 1); }

}  // namespace

std::string FilesTest::Put(const std::string& name, std::string_view content) const {
  std::filesystem::create_directories((folder_.path() / name).parent_path());
  std::ofstream(Path(name)) << content;
  return Path(name);
}

std::string FilesTest::Append(const std::string& name, std::string_view content) const {
  std::ofstream(Path(name), std::ios::app) << content;
  return Path(name);
}

std::string FilesTest::Get(const std::string& name) const {
  std::ostringstream content;
  content << std::ifstream(Path(name)).rdbuf();
  return content.str();
}

Lines FilesTest::Names() const {
  Lines names;
  for (const auto& entry : std::filesystem::directory_iterator(folder_.path()))
    names.push_back(entry.path().filename());
  std::ranges::sort(names);
  return names;
}

Reading::Reading(FileSourceOptions options, Opening opening) : position(opening.position) {
  const SourceSpec spec = FileSource(std::move(options));
  schema = spec.schema();
  wanted.assign(schema.size(), true);
  static Engine engine;
  const auto wake = [this] {
    const std::lock_guard lock(mutex_);
    woken_ = true;
    woke_.notify_all();
  };
  context_ = std::make_unique<SourceContext>(SourceContext{
      opening.position, opening.partition, opening.partitions, opening.job, false, wake, [] { return false; },
      [this] { return now; }, [this](std::string_view line) { log.push_back(WithoutFolder(std::string(line))); },
      progress, engine});
  source = spec.open(*context_, schema);
}

Lines Reading::Next(size_t max_rows) {
  const StreamSource::Poll poll = source->Next(max_rows);
  ended = poll.ended;
  return poll.batch == nullptr ? Lines() : Read(*poll.batch);
}

Lines Reading::Drain(size_t max_rows) {
  Lines all;
  for (Lines rows; !(rows = Next(max_rows)).empty();) all.insert(all.end(), rows.begin(), rows.end());
  return all;
}

Lines Reading::Read(SourceBatch& batch) {
  std::vector<Type> types;
  for (const Field& field : schema) types.push_back(field.type);
  Budget budget;
  const std::atomic<bool> stopped = false;
  Output out(types, budget, stopped);
  Lines rows;
  range = batch.range();
  batch.Rewind();
  for (size_t morsels = 0; (morsels = batch.NextMorsels()) > 0;) {
    for (size_t number = 0; number < morsels; ++number) {
      out.Clear();
      std::vector<BadRow> bad;
      const Chunk chunk = batch.Read({number, out, wanted, bad});
      for (size_t row = 0; row < chunk.rows; ++row) {
        std::vector<ValueView> values;
        for (size_t field = 0; field < schema.size(); ++field) {
          if (wanted[field]) values.push_back(chunk[field][row]);
        }
        rows.push_back(ToJson(ValueView::List(values)));
      }
      for (const BadRow& row : bad) rows.push_back(WithoutFolder(row.place) + ": " + row.cause);
    }
  }
  position = batch.position();
  return rows;
}

void Reading::AwaitWake() {
  std::unique_lock lock(mutex_);
  ASSERT_TRUE(woke_.wait_for(lock, std::chrono::minutes(1), [this] { return std::exchange(woken_, false); }));
}

Lines ReadAll(FileSourceOptions options) try { return Reading(std::move(options)).Next(); } catch (const Error& error) {
  return {WithoutFolder(error.what())};
}

Lines Rows(const Lines& lines) {
  Lines rows;
  for (const std::string& line : lines) rows.push_back('[' + ToJson(line) + ']');
  return rows;
}

std::string Compressed(const std::string& extension, std::string_view text) {
  std::string bytes;
  AppendCompressed(CompressionOf(extension), text, bytes);
  return bytes;
}

}  // namespace trident::files
