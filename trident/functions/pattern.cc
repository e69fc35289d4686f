#include "trident/functions/pattern.h"

#include "trident/builtins.h"
#include "trident/data/column_loops.h"
#include "trident/execution/lane.h"
#include "trident/function.h"
#include "trident/text/message.h"

namespace trident {
namespace {

class Extractor final : public Kernel {
 public:
  explicit Extractor(Pattern pattern) : pattern_(std::move(pattern)), groups_(pattern_.groups() + 1) {}

  Progress Process(const Chunk& in, Output& out) override {
    const std::span values(in[0].views(), in.rows);
    for (uint32_t row = 0; row < in.rows; ++row) {
      out.CheckStop();
      FetchAhead(values, row);
      if (values[row].is_null() || !pattern_.Find(internal::TextOf(values[row]), 0, groups_)) continue;
      for (size_t field = 0; field < out.width(); ++field) {
        const re2::StringPiece group = groups_[groups_.size() - out.width() + field];
        out[field].Add(group.data() == nullptr ? ValueView() : ValueView(View(group)));
      }
      out.origins().push_back(row);
    }
    return Progress::kDone;
  }

 private:
  const Pattern pattern_;
  std::vector<re2::StringPiece> groups_;
};

class Matcher final : public Kernel {
 public:
  explicit Matcher(Pattern pattern) : pattern_(std::move(pattern)) {}

  Progress Process(const Chunk& in, Output& out) override {
    internal::Select(in.rows, out, [&, values = std::span(in[0].views(), in.rows)](size_t row) {
      out.CheckStop();
      FetchAhead(values, row);
      return !values[row].is_null() && pattern_.Find(internal::TextOf(values[row]), 0, {});
    });
    return Progress::kDone;
  }

 private:
  const Pattern pattern_;
};

template <typename Finder>
BoundFunction BindFinder(const Binding& binding, const Pattern& pattern, Shape shape) {
  binding.ExpectIn(1);
  binding.ExpectType(0, Type::kString);
  return {.types = std::vector(binding.out.size(), Type::kString),
          .shape = shape,
          .make = [pattern](Lane& lane) { return std::make_unique<Finder>(pattern.For(lane)); },
          .cost = 16};
}

}  // namespace

std::shared_ptr<const RE2> CompilePattern(std::string_view pattern) {
  auto compiled = std::make_shared<const RE2>(re2::StringPiece(pattern), RE2::Quiet);
  if (!compiled->ok()) {
    const std::string_view cause = compiled->error();
    throw Error(Cat(Quote(pattern), " is not an RE2 pattern: ", cause.substr(0, cause.find(':'))));
  }
  return compiled;
}

Pattern Pattern::For(const Lane& lane) const {
  Pattern own = *this;
  if (lane.index() != 0) own.full_ = CompilePattern(full_->pattern());
  return own;
}

size_t NextCharacter(std::string_view text, size_t at) {
  do {
    ++at;
  } while (at < text.size() && (text[at] & 0xC0) == 0x80);
  return at;
}

Function Regex(std::string pattern) {
  return Function({"regex", false, [pattern = std::move(pattern)](const Binding& binding) {
                     const Pattern compiled(pattern);
                     binding.ExpectOut(std::max<size_t>(compiled.groups(), 1));
                     return BindFinder<Extractor>(binding, compiled, Shape::kMany);
                   }});
}

Predicate Matches(std::string pattern) {
  return Predicate({"matches", false, [pattern = std::move(pattern)](const Binding& binding) {
                      return BindFinder<Matcher>(binding, Pattern(pattern), Shape::kFilter);
                    }});
}

}  // namespace trident
