#include "trident/streams/outputs.h"

#include <algorithm>

#include "trident/streams/bad_rows.h"
#include "trident/text/message.h"

namespace trident {

Outputs::Outputs(std::span<const PlannedSink> sinks, SinkSpec dead_letters, SinkContext context, std::string server_tag,
                 const Saved& saved, Anchor anchor)
    : planned_(sinks.size()),
      context_(std::move(context)),
      server_tag_(std::move(server_tag)),
      anchor_(std::move(anchor)) {
  const std::string name = "dead letters to " + dead_letters.description;
  dead_letters_ = {std::move(dead_letters), DeadLetterSchema(), name};
  for (const PlannedSink& planned : sinks) Add(planned, saved);
  if (saved.contains(NameOf(dead_letters_))) Add(dead_letters_, saved);
}

std::string Outputs::NameOf(const PlannedSink& planned) const {
  return planned.spec.delivery == Delivery::kResumable ? server_tag_ + planned.name : planned.name;
}

void Outputs::Add(const PlannedSink& planned, const Saved& saved) {
  auto context = std::make_unique<SinkContext>(context_);
  if (const auto found = saved.find(NameOf(planned)); found != saved.end()) context->saved = found->second;
  if (!context->replica.empty()) context->replica += " " + planned.name;
  // Skipped rows are wanted most when a job has failed, so they do not wait for its end.
  if (&planned == &dead_letters_) context->job = false;
  std::unique_ptr<StreamSink> sink = planned.spec.open(*context, planned.schema);
  if (context->saved.empty() && planned.spec.delivery == Delivery::kResumable) {
    sink->Begin({});
    const std::string start = sink->Commit();
    sink->Sync();
    anchor_(NameOf(planned), start);
  }
  // Only now, as a retry would otherwise write to it with no place stored to cut back to.
  open_.push_back({&planned, std::move(context), std::move(sink)});
}

void Outputs::Begin(Open& open) {
  const std::string writer = Cat(writer_, " ", open.planned->name);
  batch_.writer = writer;
  open.sink->Begin(batch_);
  open.begun = true;
}

std::vector<StreamSink*> Outputs::Begin(const BatchInfo& batch) {
  batch_ = batch;
  writer_ = batch.writer;
  advanced_ = committing_ = false;
  std::vector<StreamSink*> sinks;
  for (Open& open : std::span(open_).first(planned_)) {
    const Delivery delivery = open.planned->spec.delivery;
    if (!batch.trial || (delivery != Delivery::kAtLeastOnce && delivery != Delivery::kNonTransactional)) Begin(open);
    sinks.push_back(open.begun ? open.sink.get() : nullptr);
  }
  return sinks;
}

void Outputs::Commit(std::span<const BadRow> bad, int64_t now, Saved& saved) {
  if (!bad.empty()) {
    if (open_.size() == planned_) Add(dead_letters_, saved);
    Begin(open_.back());
    open_.back().sink->Write(DeadLetters(bad, now).chunk());
    open_.back().sink->Flush();
  }
  committing_ = true;
  // Those that can be cut back come last, so that they only need to be if the disk fails.
  for (const bool resumable : {false, true}) {
    for (Open& open : open_) {
      if (!open.begun || (open.planned->spec.delivery == Delivery::kResumable) != resumable) continue;
      advanced_ = resumable;
      std::string token = open.sink->Commit();
      open.begun = false;
      open.unsynced = resumable && context_.durable;
      if (!token.empty()) saved[NameOf(*open.planned)] = std::move(token);
    }
  }
}

bool Outputs::unsynced() const { return std::ranges::any_of(open_, &Open::unsynced); }

void Outputs::Sync() {
  for (Open& open : open_) {
    if (std::exchange(open.unsynced, false)) open.sink->Sync();
  }
}

void Outputs::Abort() {
  for (Open& open : open_) {
    if (std::exchange(open.begun, false)) open.sink->Abort();
  }
}

void Outputs::Finish() {
  for (const Open& open : open_) open.sink->Finish();
}

}  // namespace trident
