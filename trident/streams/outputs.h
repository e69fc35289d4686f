// The open sinks of one stream, with the one that takes its dead letters.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "trident/plan/stream_parts.h"
#include "trident/source.h"

namespace trident {

// For one thread at a time. It fails by throwing.
class Outputs {
 public:
  using Saved = std::map<std::string, std::string>;

  // Stores, at once, what a new sink saves before it has any rows: where to cut it back to if its first batch is lost.
  using Anchor = std::function<void(const std::string& name, const std::string& saved)>;

  // `sinks` outlives it. Dead letters are opened only once there are some. `server_tag` starts the name under
  // which each resumable sink saves.
  Outputs(std::span<const PlannedSink> sinks, SinkSpec dead_letters, SinkContext context, std::string server_tag,
          const Saved& saved, Anchor anchor);

  // Returns those that take part, in the plan's order; null for one that cannot take a trial's rows back.
  std::vector<StreamSink*> Begin(const BatchInfo& batch);
  // Adds to `saved`. If it throws, Abort follows.
  void Commit(std::span<const BadRow> bad, int64_t now, Saved& saved);
  // Whether Sync must come before what the sinks have saved is stored.
  bool unsynced() const;
  // If it throws, the sinks may have lost all since the last, and must be opened again.
  void Sync();
  void Abort();
  // Whether a sink that could be cut back has committed a batch, since Begin.
  bool advanced() const { return advanced_; }
  // Whether any sink has been asked to commit, since Begin.
  bool committing() const { return committing_; }

  void Finish();

 private:
  struct Open {
    const PlannedSink* planned;
    // The sink may refer to it.
    std::unique_ptr<SinkContext> context;
    std::unique_ptr<StreamSink> sink;
    bool begun = false;
    bool unsynced = false;
  };

  std::string NameOf(const PlannedSink& planned) const;
  void Add(const PlannedSink& planned, const Saved& saved);
  void Begin(Open& open);

  size_t planned_;
  PlannedSink dead_letters_;
  SinkContext context_;
  std::string server_tag_;
  Anchor anchor_;
  std::vector<Open> open_;
  BatchInfo batch_;
  std::string writer_;
  bool advanced_ = false;
  bool committing_ = false;
};

}  // namespace trident
