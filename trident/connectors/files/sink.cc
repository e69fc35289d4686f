#include <optional>

#include "trident/connectors/files/codecs.h"
#include "trident/connectors/files/encoder.h"
#include "trident/connectors/files/layout.h"
#include "trident/connectors/files/table_writer.h"
#include "trident/connectors/files/target.h"
#include "trident/files.h"
#include "trident/text/message.h"

namespace trident {
namespace files {
namespace {

constexpr size_t kWriteBytes = size_t{32} << 10;

class Sink : public StreamSink {
 public:
  Sink(std::unique_ptr<Target> target, FileFormat format, Compression compression, const Schema& schema)
      : target_(std::move(target)), compression_(compression), encoder_(format, schema) {
    if (format == FileFormat::kTable) table_.emplace(schema);
  }

  void Begin(const BatchInfo& batch) override {
    trial_ = batch.trial;
    if (!trial_) target_->Begin(batch);
  }

  bool Encode(const Chunk& rows, std::string& bytes) const override {
    if (table_) return false;
    if (compression_ == Compression::kNone) {
      encoder_.Append(rows, bytes);
    } else if (rows.rows > 0) {
      std::string text;
      encoder_.Append(rows, text);
      AppendCompressed(compression_, text, bytes);
    }
    return true;
  }

  void WriteEncoded(std::string_view bytes) override {
    if (trial_) return;
    if (pending_.empty() && bytes.size() >= kWriteBytes) {
      Put(bytes);
    } else if (pending_.append(bytes).size() >= kWriteBytes) {
      PutPending();
    }
  }

  void Write(const Chunk& rows) override {
    if (std::string bytes; Encode(rows, bytes)) {
      WriteEncoded(bytes);
    } else if (!trial_) {
      table_->Add(rows);
    }
  }

  std::string Commit() override {
    if (table_ && !table_->empty()) AppendCompressed(compression_, table_->TakeRows(), pending_);
    PutPending();
    return target_->Commit();
  }

  void Abort() override {
    pending_.clear();
    if (table_) table_->TakeRows();
    if (!trial_) target_->Abort();
  }

  void Sync() override { target_->Sync(); }
  void Finish() override { target_->Finish(Header()); }

 private:
  std::string Header() const {
    std::string bytes;
    AppendCompressed(compression_, table_ ? table_->Header() : encoder_.header(), bytes);
    return bytes;
  }

  void PutPending() {
    if (!pending_.empty()) Put(pending_);
    pending_.clear();
  }

  void Put(std::string_view bytes) {
    if (target_->at_start()) {
      target_->AppendWithHeader(Header(), bytes);
    } else {
      target_->Append(bytes);
    }
  }

  std::unique_ptr<Target> target_;
  Compression compression_;
  Encoder encoder_;
  std::optional<TableWriter> table_;
  bool trial_ = false;
  std::string pending_;
};

std::unique_ptr<Target> OpenTarget(const std::string& path, const SinkContext& context,
                                   std::shared_ptr<DirectOutput> shared) {
  const std::optional<FileState> state = path == "-" ? std::nullopt : StateOf(path);
  if (path.ends_with('/') || (state && S_ISDIR(state->mode)))
    throw Error(path + ": this is a folder; name a file in it");
  if (path == "-" || (state && !state->regular())) return DirectTarget(path, context, std::move(shared));
  return context.job ? ReplacingTarget(path, context) : AppendingTarget(path, context);
}

}  // namespace
}  // namespace files

SinkSpec FileSink(FileSinkOptions options) {
  if (options.path.empty()) throw Error("a file sink needs a `path`");
  if (!options.format) options.format = FormatOfPath(options.path);
  // Opening it would start at the beginning of a file that the shell has redirected to.
  if (options.path == "/dev/stdout") options.path = "-";
  const bool standard = options.path == "-";
  return {
      .description = standard ? "standard output" : Cat("file \"", options.path, "\""),
      .delivery = standard ? Delivery::kAtLeastOnce : Delivery::kResumable,
      .check =
          [format = options.format](const Schema& schema) {
            if (format != FileFormat::kLines || schema.size() == 1) return;
            throw Error(Cat("the format `lines` writes one field, not ", schema.size(),
                            "; `project` one, or set `format` to csv, tsv, jsonl or table"));
          },
      .open =
          [options, shared = std::make_shared<files::DirectOutput>(options.standard_output)](const SinkContext& context,
                                                                                             const Schema& schema) {
            return std::make_unique<files::Sink>(files::OpenTarget(options.path, context, shared),
                                                 options.format.value_or(files::FormatFor(schema)),
                                                 files::CompressionOf(options.path), schema);
          },
  };
}

SinkSpec StdoutSink(std::optional<FileFormat> format) { return FileSink({"-", format}); }

}  // namespace trident
