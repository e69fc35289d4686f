#include "trident/functions/pattern.h"

#include "trident/builtins.h"
#include "trident/execution/lane.h"
#include "trident/functions/unary.h"
#include "trident/text/message.h"

namespace trident {
namespace {

class Matcher final : public Kernel {
 public:
  Matcher(std::shared_ptr<const RE2> pattern, size_t fields)
      : pattern_(std::move(pattern)), groups_(fields == 0 ? 0 : pattern_->NumberOfCapturingGroups() + 1) {}

  Progress Process(const Chunk& in, Output& out) override {
    for (uint32_t row = 0; row < in.rows; ++row) {
      out.CheckStop();
      const ValueView value = in[0][row];
      if (value.is_null()) continue;
      const std::string_view text = internal::TextOf(value);
      if (!pattern_->Match(text, 0, text.size(), RE2::UNANCHORED, groups_.data(), static_cast<int>(groups_.size())))
        continue;
      for (size_t field = 0; field < out.width(); ++field) {
        const re2::StringPiece group = groups_[groups_.size() - out.width() + field];
        out[field].Add(group.data() == nullptr ? ValueView() : ValueView(View(group)));
      }
      out.origins().push_back(row);
    }
    return Progress::kDone;
  }

 private:
  std::shared_ptr<const RE2> pattern_;
  std::vector<re2::StringPiece> groups_;
};

BoundFunction BindMatcher(const Binding& binding, const std::shared_ptr<const RE2>& pattern, Shape shape) {
  binding.ExpectIn(1);
  binding.ExpectType(0, Type::kString);
  return {.types = std::vector(binding.out.size(), Type::kString),
          .shape = shape,
          .make = [pattern, fields = binding.out.size()](
                      Lane& lane) { return std::make_unique<Matcher>(PatternFor(lane, pattern), fields); },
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

std::shared_ptr<const RE2> PatternFor(const Lane& lane, const std::shared_ptr<const RE2>& shared) {
  return lane.index() == 0 ? shared : CompilePattern(shared->pattern());
}

size_t NextCharacter(std::string_view text, size_t at) {
  do {
    ++at;
  } while (at < text.size() && (text[at] & 0xC0) == 0x80);
  return at;
}

Function Regex(std::string pattern) {
  return Function({"regex", false, [pattern = std::move(pattern)](const Binding& binding) {
                     const std::shared_ptr<const RE2> compiled = CompilePattern(pattern);
                     binding.ExpectOut(std::max(compiled->NumberOfCapturingGroups(), 1));
                     return BindMatcher(binding, compiled, Shape::kMany);
                   }});
}

Predicate Matches(std::string pattern) {
  return Predicate({"matches", false, [pattern = std::move(pattern)](const Binding& binding) {
                      return BindMatcher(binding, CompilePattern(pattern), Shape::kFilter);
                    }});
}

}  // namespace trident
