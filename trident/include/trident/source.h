// Where the rows of streams and jobs come from. Everything here fails by throwing; see Error for the codes.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "trident/internal/output.h"
#include "trident/table.h"

namespace trident {

class Engine;
struct Host;

// A row that could not be read or processed.
struct BadRow {
  // Such as "votes.csv:12"; empty if that is not known.
  std::string place;
  // The row's text, or a map of its fields.
  Value row;
  std::string cause;
};

// One morsel of a batch, while it is read.
struct Morsel {
  // Counts from 0 after each NextMorsels.
  size_t number;
  // Empty, with a column for each field. It belongs to the reading thread, and its memory is charged to the batch.
  Output& out;
  // Whether any step reads each field. The column of one that none reads may be left empty.
  const std::vector<bool>& wanted;
  // Takes the rows that cannot be read, in order. The batch fails with the first, unless it may skip them.
  std::vector<BadRow>& bad;
};

// The rows of one batch, in numbered morsels that several threads read at once.
class SourceBatch {
 public:
  virtual ~SourceBatch() = default;

  // Called before each attempt at the batch, the first too.
  virtual void Rewind() = 0;
  // Readies some more morsels, each of some thousands of rows, and returns their number: 0 at the end. It may block,
  // and may free the morsels before, so a batch need not fit in memory.
  virtual size_t NextMorsels() = 0;
  // The chunk is valid until `out` is cleared or NextMorsels is called. Its strings are valid UTF-8, and are followed
  // by kTextPadding readable bytes.
  virtual Chunk Read(const Morsel& morsel) = 0;

  // What the source is opened with to go on after this batch. Asked for once all of it has been read.
  virtual std::string position() const = 0;
  // What Replay needs to give this batch again. Asked for before it is read, and only if it has a target outside.
  virtual std::string range() const { return position(); }
  // Whether it only moves the position, and so is no batch to an aggregate.
  virtual bool empty() const { return false; }

  // If set, it is called once the batch is on disk and visible to calls, or has been given up: in order, on any thread,
  // and while the source still exists, though the batch may not.
  std::function<void(const absl::Status& outcome)> end;
};

// A batch of the rows of a table, whose schema is the source's.
std::unique_ptr<SourceBatch> BatchOf(Table rows, std::string position);

// Asks for all rows up to the end of a finite source, as one batch.
inline constexpr size_t kWholeInput = std::numeric_limits<size_t>::max();

// One thread at a time uses it.
class StreamSource {
 public:
  struct Poll {
    // Null if there are no rows now.
    std::unique_ptr<SourceBatch> batch;
    // No rows will follow these.
    bool ended = false;
    // More are ready, so this batch's sync may wait to be shared.
    bool backlog = false;
    // Without a batch: when to ask again, by the context's clock, unless `wake` comes first.
    std::optional<int64_t> ask_at;
  };

  virtual ~StreamSource() = default;

  // Whatever has arrived, up to `max_rows`, bad rows included. A finite source gives that many until it ends, though
  // fewer if they would not fit in memory; an endless one must not wait for rows.
  virtual Poll Next(size_t max_rows) = 0;
  // For Replays::kIdentical, straight after opening: the batch whose range this is. Next goes on after it.
  virtual std::unique_ptr<SourceBatch> Replay(std::string_view range);

  // How many rows Next could give now, if that is known. A stream with `max_wait` waits for more.
  virtual std::optional<size_t> waiting() { return std::nullopt; }
};

// How far a source has got, in a unit of its own such as bytes. Any thread may write and read it.
struct SourceProgress {
  std::atomic<uint64_t> done = 0;
  // 0 if that is not known.
  std::atomic<uint64_t> total = 0;
  // The rows that have arrived and are not yet taken; -1 if that is not known.
  std::atomic<int64_t> lag = -1;
};

// It and all that it refers to outlive the source.
struct SourceContext {
  // That of the last batch that was committed; empty for the start.
  std::string position;
  // A partitioned step opens the source once for each slice of its input. Together they give every row once.
  size_t partition = 0;
  size_t partitions = 1;
  // In a job, an input that has changed since `position` is an error.
  bool job = false;
  // SourceSpec::join has given this server `partition`, which is all that it reads.
  bool member = false;

  // Says that rows have arrived. Safe from any thread.
  std::function<void()> wake;
  // Whether the stream is being stopped, for a source that blocks.
  std::function<bool()> stopping;
  // Epoch milliseconds.
  std::function<int64_t()> now;
  std::function<void(std::string_view line)> log;
  SourceProgress& progress;
  Engine& engine;
  // For StateSource.
  const Host* host = nullptr;
};

// What a member of a group of servers is lent. It calls these on a thread of its own, one at a time.
struct GroupContext {
  // These are now this server's, of `partitions` in all. Returns once it has stopped reading any other.
  std::function<void(std::vector<size_t> owned, size_t partitions)> assigned;
  // What keeps it from the group, or OK once that has passed.
  std::function<void(absl::Status)> trouble;
  std::function<void(std::string_view line)> log;
};

// What a source gives when it is opened again at an earlier position. The names are Trident's.
enum class Replays : uint8_t {
  kNever,        // Non-transactional: rows may be lost or repeated.
  kAtLeastOnce,  // No row is lost, but some may be repeated.
  kOpaque,       // The rows that followed, though perhaps in other batches.
  kIdentical,    // Transactional: the same, and Replay gives the same batch.
};

// Describes a source. It opens nothing until it is asked to.
struct SourceSpec {
  // A stored position is only ever handed to a source of the same type.
  std::string type;
  // For explanations and errors, such as `file "votes.csv"`. It holds no secret.
  std::string description;
  // Asked for when the plan is compiled. An input that is needed for that, and does not exist yet, is NOT_FOUND.
  std::function<Schema()> schema;
  bool finite = false;
  Replays replays = Replays::kOpaque;
  // Whether a stream that has lost its position gets all its rows again.
  bool rereads = true;
  // Whether it heeds SourceContext::partitions.
  bool divides = false;
  // Opening must be cheap, and change nothing: a deploy does so just to see that the position is still valid, which
  // FAILED_PRECONDITION denies. Rows must have the schema that was compiled.
  std::function<std::unique_ptr<StreamSource>(const SourceContext&, const Schema&)> open;
  // The state that it reads, if it is a StateSource.
  std::string state;
  // Not empty if every server that runs the stream gets the same rows, and then it names them.
  std::string common;
  // If set, servers that share the stream's store divide its partitions, each of which has a position of its own. This
  // joins their group without waiting; dropping the result leaves it, and ends the calls.
  std::function<std::shared_ptr<void>(GroupContext)> join;
};

// The given batches, whose values may have any types.
SourceSpec FixedSource(std::vector<std::string> fields, std::vector<std::vector<Row>> batches);
// What StreamRunner::Push is given.
SourceSpec PushSource(Schema schema);
// The field `time`, in epoch milliseconds, at each multiple of the period. Ticks that were missed are not made up.
SourceSpec TicksSource(std::chrono::milliseconds every);
// The field `n`, from 0: at most `rate` a second, and `count` in all.
SourceSpec SequenceSource(std::optional<double> rate, std::optional<int64_t> count);
// A state of the topology, as it is when the source is opened: its key fields and then its value fields. They have the
// names that they were written with, unless `fields` gives others.
SourceSpec StateSource(std::string state, std::vector<std::string> fields = {});

}  // namespace trident
