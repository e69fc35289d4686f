// What a transactional sink commits with each batch, so that it can pass over one that comes again.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "trident/sink.h"

namespace trident {

struct BatchMark {
  static BatchMark Of(const BatchInfo& batch);
  // What it is kept under. All who would write the same rows have one name, so each finds the others' marks.
  static std::string NameOf(const BatchInfo& batch, const std::string& replica);

  // Whether this batch is the one that the sink called `title` has `last`. Throws Error unless it is that or a later
  // one of the same writer.
  bool Repeats(const BatchMark& last, std::string_view title) const;

  // 0 if the sink has had none.
  int64_t batch = 0;
  // Its writer, a space and its time: a store that has gone back gives the same numbers to other batches.
  std::string note;
};

}  // namespace trident
