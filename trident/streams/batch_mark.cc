#include "trident/streams/batch_mark.h"

#include "trident/data/stable_hash.h"
#include "trident/text/message.h"

namespace trident {
namespace {

std::string_view WriterOf(std::string_view note) { return note.substr(0, note.find(' ')); }

}  // namespace

BatchMark BatchMark::Of(const BatchInfo& batch) {
  return {static_cast<int64_t>(batch.id), Cat(StableHash(batch.writer), " ", batch.time)};
}

std::string BatchMark::NameOf(const BatchInfo& batch, const std::string& replica) {
  return replica.empty() ? std::string(batch.writer) : replica;
}

bool BatchMark::Repeats(const BatchMark& last, std::string_view title) const {
  const bool own = WriterOf(last.note) == WriterOf(note);
  if (last.batch == 0 || (own && last.batch < batch)) return false;
  if (last.batch == batch && last.note == note) return true;
  const std::string_view why =
      own ? "it has batches of this stream that the state lacks, so the state's store has gone back and rows would be "
            "lost or come twice; go on with `guarantee: at_least_once`"
          : "another server writes this stream to it, or one did before the state was dropped or lost, so its rows "
            "would come twice; let servers run the stream through a shared store";
  throw Error(absl::StatusCode::kFailedPrecondition,
              Cat(title, ": ", why, ", or to write them all again, drop its states and give it another name"));
}

}  // namespace trident
