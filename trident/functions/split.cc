#include <optional>

#include "absl/strings/ascii.h"
#include "trident/builtins.h"
#include "trident/data/column_loops.h"
#include "trident/execution/run.h"
#include "trident/functions/pattern.h"
#include "trident/functions/separators.h"
#include "trident/text.h"

namespace trident {
namespace {

// `Finder` adds some of the pieces of a text from a place on, and returns the place to go on from.
template <typename Finder>
class Splitter final : public Kernel {
 public:
  explicit Splitter(Finder finder) : finder_(std::move(finder)) {}

  Progress Process(const Chunk& in, Output& out) override {
    for (; row_ < in.rows; ++row_, place_ = 0) {
      const ValueView value = in[0].views()[row_];
      if (value.is_null()) continue;
      FetchAhead({in[0].views(), in.rows}, row_);
      // Bytes need checking only once.
      const std::string_view text = place_ == 0 ? internal::TextOf(value) : value.text();
      while (place_ < text.size()) {
        if (out.room() == 0) return Progress::kMore;
        place_ = finder_(text, place_, out);
        out.origins().resize(out[0].size(), row_);
      }
    }
    row_ = 0;
    return Progress::kDone;
  }

 private:
  Finder finder_;
  uint32_t row_ = 0;
  size_t place_ = 0;
};

class ClassFinder {
 public:
  ClassFinder(const Separators& separators, Budget& budget) : separators_(separators), edges_(budget) {}

  size_t operator()(std::string_view text, size_t from, Output& out) {
    // The first separator after the window ends it, so however long its last piece is, it adds only two edges.
    constexpr size_t kWindow = 4096;
    const size_t end = text.size() - from <= kWindow ? text.size() : separators_.Next(text, from + kWindow);
    text = text.substr(from, end - from);
    if (text.size() > kNoRow) throw Error(absl::StatusCode::kResourceExhausted, "a piece is over the limit of 4 GiB");
    edges_.reserve(std::min(text.size(), kWindow) + 128);
    const uint32_t* const edges = edges_.data();
    const size_t count = separators_.FindPieces(text, edges_.data());
    ValueView* const pieces = out[0].Extend<ValueView>(count);
    for (size_t i = 0; i < count; ++i)
      pieces[i] = std::string_view(text.data() + edges[2 * i], edges[2 * i + 1] - edges[2 * i]);
    return end;
  }

 private:
  const Separators& separators_;
  Buffer<uint32_t> edges_;
};

void AddPiece(std::string_view text, size_t from, size_t end, Output& out) {
  if (end > from) *out[0].Extend<ValueView>(1) = text.substr(from, end - from);
}

size_t FindSeparator(std::string_view text, std::string_view separator, size_t from) {
  const void* found = memmem(text.data() + from, text.size() - from, separator.data(), separator.size());
  return found == nullptr ? text.size() : static_cast<const char*>(found) - text.data();
}

struct TextFinder {
  size_t operator()(std::string_view text, size_t from, Output& out) const {
    const size_t end = FindSeparator(text, separator, from);
    AddPiece(text, from, end, out);
    return end + separator.size();
  }

  std::string_view separator;
};

struct PatternFinder {
  size_t operator()(std::string_view text, size_t from, Output& out) const {
    out.CheckStop();
    re2::StringPiece match;
    for (size_t at = from; at < text.size() && pattern.Find(text, at, {&match, 1});) {
      const size_t start = match.data() - text.data();
      if (start + match.size() > from) {
        AddPiece(text, from, start, out);
        return start + match.size();
      }
      // An empty match at the start of a piece ends nothing.
      at = NextCharacter(text, from);
    }
    AddPiece(text, from, text.size(), out);
    return text.size();
  }

  Pattern pattern;
};

template <typename MakeFinder>
BoundFunction BindSplitter(const Binding& binding, MakeFinder make_finder) {
  binding.ExpectIn(1);
  binding.ExpectOut(1);
  binding.ExpectType(0, Type::kString);
  return {.types = {Type::kString}, .shape = Shape::kMany, .make = [make_finder](Lane& lane) {
            return std::make_unique<Splitter<decltype(make_finder(lane))>>(make_finder(lane));
          }};
}

BoundFunction BindClass(const Binding& binding, const Separators& separators) {
  BoundFunction bound =
      BindSplitter(binding, [separators](Lane& lane) { return ClassFinder(separators, lane.run().budget()); });
  bound.find_cut = [separators](std::string_view text, size_t from) { return separators.Next(text, from); };
  return bound;
}

// Whether two occurrences of `separator` can overlap, so that finding one from the middle of a text could be wrong.
bool CanOverlap(std::string_view separator) {
  for (size_t shift = 1; shift < separator.size(); ++shift) {
    if (separator.starts_with(separator.substr(shift))) return true;
  }
  return false;
}

}  // namespace

Function Split(std::string separator) {
  return Function({"split", false, [separator = std::move(separator)](const Binding& binding) {
                     if (separator.empty() || !IsUtf8(separator)) throw Error("the separator is empty or not UTF-8");
                     if (separator.size() == 1) {
                       Separators separators;
                       separators.Add(separator[0]);
                       return BindClass(binding, separators);
                     }
                     BoundFunction bound =
                         BindSplitter(binding, [separator](Lane& /*lane*/) { return TextFinder{separator}; });
                     if (!CanOverlap(separator)) {
                       bound.find_cut = [separator](std::string_view text, size_t from) {
                         return FindSeparator(text, separator, from);
                       };
                     }
                     return bound;
                   }});
}

Function SplitAtPattern(std::string pattern) {
  return Function({"split", false, [pattern = std::move(pattern)](const Binding& binding) {
                     const Pattern compiled(pattern);
                     // Empty pieces are dropped, so it changes nothing if the class is repeated.
                     if (const std::optional<Separators> separators = compiled.AsClass())
                       return BindClass(binding, *separators);
                     BoundFunction bound =
                         BindSplitter(binding, [compiled](Lane& lane) { return PatternFinder{compiled.For(lane)}; });
                     bound.cost = 16;
                     return bound;
                   }});
}

Function Words() {
  return Function({"words", false, [](const Binding& binding) {
                     Separators separators{.non_ascii = Separators::NonAscii::kAllButWordCharacters};
                     for (uint8_t ascii = 0; ascii < 0x80; ++ascii) {
                       if (!absl::ascii_isalnum(ascii)) separators.Add(ascii);
                     }
                     return BindClass(binding, separators);
                   }});
}

}  // namespace trident
