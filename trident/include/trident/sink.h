// Where the rows of streams and jobs go. Everything here fails by throwing; see Error for the codes.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "trident/table.h"

namespace trident {

// How a sink copes with a batch that is run again after a crash.
enum class Delivery : uint8_t {
  // It repeats rows, and says so: any guarantee accepts it, as it does standard output and the log.
  kAtLeastOnce,
  // It repeats rows, so exactly_once refuses it.
  kNonTransactional,
  // It returns to what Commit last gave it to save, as a file is cut back to a length. When it is new, it first commits
  // a batch of no rows. In a stream, each server has an output of its own.
  kResumable,
  // It stores each batch's id with its rows, and passes over a batch that it has. That needs Replays::kIdentical.
  kTransactional,
  // It stores the id and the value before, and redoes a batch that it has. That needs Replays::kOpaque or better.
  kOpaque,
};

struct BatchInfo {
  // Counts from 1, and is the same for each attempt. A transactional or opaque sink sees a batch only once the one
  // before is committed everywhere.
  uint64_t id = 0;
  // Tells this sink of this stream or job step from any other, for as long as its ids count on. Valid during Begin.
  std::string_view writer;
  // If false, a batch that comes again may have other rows, and must not be passed over.
  bool exactly_once = true;
  // The batch is only being tried, to find its bad rows, and will be aborted.
  bool trial = false;
  // Epoch milliseconds, and the same for a batch that is replayed.
  int64_t time = 0;
};

// A batch is Begin, any number of writes in the order of the rows, and then Commit or Abort. One thread at a time makes
// these calls, and they may block.
class StreamSink {
 public:
  // Must leave what was committed, and need not undo the rest.
  virtual ~StreamSink() = default;

  virtual void Begin(const BatchInfo& /*batch*/) {}
  virtual void Write(const Chunk& rows) = 0;
  // Follows the batch's last write, before any sink commits. A sink that holds rows back refuses them here at the
  // latest.
  virtual void Flush() {}
  // Returns what to save with the batch, for SinkContext::saved.
  virtual std::string Commit() { return ""; }
  virtual void Abort() {}

  // A sink that turns rows into bytes can have all threads do that at once: if this appends to `bytes` and returns
  // true, they come to WriteEncoded, in order, in place of Write.
  virtual bool Encode(const Chunk& /*rows*/, std::string& /*bytes*/) const { return false; }
  virtual void WriteEncoded(std::string_view /*bytes*/) {}

  // For kResumable: puts on disk all that has been committed, before what it saved is. One may serve many batches.
  // If it fails, the sink is opened again with what it saved before them.
  virtual void Sync() {}

  // A finite input has ended, and its last batch is on disk. After a crash the sink may be opened just for this, even
  // if it had been done.
  virtual void Finish() {}
};

struct SinkContext {
  // What the last batch that is on disk saved; empty at the start.
  std::string saved;
  // A job's output replaces the old, and appears only at Finish. A stream's is appended as it goes.
  bool job = false;
  // Whether `saved` outlives the process. If not, nothing will resume the output of a job that does not finish.
  bool durable = false;
  // A partitioned step opens the sink once for each slice of its input.
  size_t partition = 0;
  size_t partitions = 1;
  // The same for all those slices, through restarts too, and different in each run of a job. Their sinks find each
  // other's output by it.
  std::string run;
  std::function<void(std::string_view line)> log;
  // Whether the stream is being stopped, for a sink that blocks.
  std::function<bool()> stopping = [] { return false; };
  // Not empty if any other server that runs this stream would write the same rows, and then it is the same there.
  std::string replica;
};

// Describes a sink. It opens nothing until it is asked to.
struct SinkSpec {
  // For explanations and errors, such as `file "out.csv"`. What it saved is only handed to a sink of the same
  // description. It holds no secret.
  std::string description;
  Delivery delivery = Delivery::kNonTransactional;
  // If set, it is called when the plan is compiled, to refuse fields that the sink cannot take.
  std::function<void(const Schema&)> check;
  std::function<std::unique_ptr<StreamSink>(const SinkContext&, const Schema&)> open;
};

// A line of JSON for each row, to the topology's log.
SinkSpec LogSink();

}  // namespace trident
